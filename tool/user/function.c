#include "tool/user/function.h"

#include "tool/user/fields.h"
#include "tool/user/topics.h"

#include <strings.h>

// A struct of fewer numbers is a vector, such as float4.
#define FEWEST_MEMBER_ELEMENTS 9

bool function_name(const Outline *outline, const Definition *definition, const Case *request,
                   Function *function) {
    *function = (Function){.definition = definition};
    char *name = function->name;
    const size_t size = sizeof function->name;
    const bool is_template = definition->template_parameters.begin;
    const bool is_qualified = definition->name.begin != definition->word;
    text_set(name, size, "%s", definition->owner);
    if (definition->is_kernel || definition->is_device_only ||
        (definition->friend_type.begin && definition->owner_template.begin) ||
        (is_template && is_qualified) || token_is(definition->word, definition->owner) ||
        (is_qualified && token_equal(definition->word, definition->word - 3)) ||
        token_find(definition->parameters.begin, definition->parameters.end, "auto") ||
        !guess_template_arguments(definition->owner_template, (Passage){0}, request, name, size))
        return false;
    text_append(name, size, "%s", *name ? "::" : "");
    tokens_spell(definition->name.begin, definition->name.end, name, size);
    const char *arguments = strchr(request->entry, '<');
    if (is_template && arguments)
        text_append(name, size, "%s", arguments);
    else if (!guess_template_arguments(definition->template_parameters, definition->parameters,
                                       request, name, size))
        return false;
    function->traits = traits_of(outline, definition);
    return true;
}

static bool is_overloaded(const Outline *outline, const Definition *definition) {
    const Definition *const *namesakes = NULL;
    return !definition->template_parameters.begin && !definition->owner_template.begin &&
           outline_find(outline, definition->word, &namesakes) > 1;
}

void function_declare(const Outline *outline, const Function *function, Language language,
                      int number, FILE *source) {
    const Definition *definition = function->definition;
    if (language == LANGUAGE_C) {
        fprintf(source, "__typeof__(%s) *gemmbench_function_%d = 0;\n", function->name, number);
        return;
    }
    // Its parameters' types are named as its own namespace knows them.
    const char *space = definition->space;
    if (definition->friend_type.begin) {
        // Until it is declared outside its class, only a call can find it.
        char head[2048] = "";
        tokens_spell(definition->friend_type.begin, definition->parameters.end + 1, head,
                     sizeof head);
        fprintf(source, *space ? "namespace %s { %s; }\n" : "%s%s;\n", space, head);
    }
    fprintf(source, "namespace %s%sgemmbench_%d { decltype(gemmbench_plain(", space,
            *space ? "::" : "", number);
    if (is_overloaded(outline, definition)) {
        char types[2048] = "";
        Passage list = definition->parameters;
        for (Declared parameter; next_parameter(&list, &parameter);) {
            TEXT_APPEND(types, "%s", *types ? ", " : "");
            tokens_spell(parameter.declaration.begin, parameter.declaration.end, types,
                         sizeof types);
        }
        fprintf(source, "GemmbenchOverload<void(%s)>::of", types);
    }
    fprintf(source, "(&%s)))::GemmbenchType typedef gemmbench_type; }\n", function->name);
    fprintf(source, "typedef %s::gemmbench_%d::gemmbench_type gemmbench_type_%d;\n", space, number,
            number);
    fprintf(source, "%sgemmbench_type_%d gemmbench_function_%d;\n",
            language == LANGUAGE_CUDA ? "__device__ " : "", number, number);
}

static Resolved target_of(const Dwarf *dwarf, Resolved type) {
    return resolve_type(dwarf, type.entry ? type.entry->type : 0);
}

static bool is_named(Resolved type, const char *name) {
    return type.entry && !strcmp(type.entry->name, name);
}

static void spell_for_c(Resolved type, Formal *formal) {
    const bool is_tag = type.entry && type.name == type.entry->name && type.tag == TAG_STRUCT;
    TEXT_SET(formal->type, "%s%s", is_tag ? "struct " : "",
             type.tag == TAG_POINTER ? "void *"
             : type.tag == TAG_ENUM  ? "int"
                                     : type.name);
}

static bool names_a_scale(const char *name) {
    return !strcasecmp(name, "alpha") || !strcasecmp(name, "beta");
}

// As Fortran and R pass every number, and cuBLAS its scales. M and N may name matrices too.
static bool points_to_a_number(const char *name, Resolved target, int pointers) {
    return pointers > OPERAND_COUNT &&
           (names_a_scale(name) || (type_scalar(target).kind == VALUE_INTEGER &&
                                    (name_has_word(name, "ld trans nr nc num") ||
                                     (strlen(name) == 1 && strchr("klmnpKLMNP", *name)))));
}

static int next_slot(const Signature *signature) {
    return signature->field_count ? signature->fields[signature->field_count - 1].parameter + 1 : 0;
}

// The array or struct that holds a matrix of a fixed size within itself, or else no entry.
static Resolved inline_matrix(const Dwarf *dwarf, Resolved type) {
    const Resolved array = type_unwrapped(dwarf, type);
    const ValueType leaf = type_leaf(dwarf, type);
    const bool has_members = type_is_struct(type) && leaf.kind == VALUE_REAL &&
                             type.entry->bytes >= FEWEST_MEMBER_ELEMENTS * leaf.bytes;
    return array.tag == TAG_ARRAY || has_members ? array : (Resolved){0};
}

static Formal read_formal(const Dwarf *dwarf, Resolved type, Declared declared, int pointers,
                          Signature *signature) {
    Formal formal = {PASS_VALUE, SPARE_SLOT, ""};
    Field place = {.parameter = next_slot(signature)};
    if (declared.name)
        tokens_spell(declared.name, declared.name + 1, place.name, sizeof place.name);
    spell_for_c(type, &formal);
    const bool refers = type.tag == TAG_REFERENCE;
    type = refers ? target_of(dwarf, type) : type;
    const Resolved target = type.tag == TAG_POINTER ? target_of(dwarf, type) : (Resolved){0};
    if (is_named(target, "cublasContext"))
        return (Formal){PASS_CUBLAS, SPARE_SLOT, ""};
    if (is_named(target, "CUstream_st") || type_is_empty(dwarf, type))
        return formal;
    if (declared.has_default && !names_a_scale(place.name))
        return (Formal){PASS_NOTHING, SPARE_SLOT, ""};
    if ((refers || target.entry) && name_has_word(place.name, "time elapsed ms milli seconds")) {
        formal.passing = refers ? PASS_VALUE : PASS_ADDRESS;
        return formal;
    }
    formal.slot = place.parameter;
    const Resolved whole = target.entry ? target : type;
    if (inline_matrix(dwarf, whole).entry && target.tag != TAG_ARRAY &&
        signature->field_count < FIELD_LIMIT) {
        formal.passing = target.entry ? PASS_VALUE : PASS_ARRAY;
        field_hold_array(dwarf, inline_matrix(dwarf, whole), &place);
        signature->fields[signature->field_count++] = place;
        return formal;
    }
    if ((type_is_struct(target) && type_leaf(dwarf, target).kind == VALUE_OTHER) ||
        type_is_vector(target) || type_embeds_array(dwarf, target) ||
        (target.entry && points_to_a_number(place.name, target, pointers))) {
        formal.passing = PASS_ADDRESS;
        type = target;
    }
    place.points_to_const = type.is_const && type.tag != TAG_POINTER;
    fields_add(dwarf, type, place, signature);
    return formal;
}

static void read_result(const Dwarf *dwarf, Resolved type, Function *function) {
    Signature *signature = &function->signature, returned = {.is_host = true};
    type = type.tag == TAG_REFERENCE ? target_of(dwarf, type) : type;
    function->returns = is_named(type, "cudaError") ? RETURNS_ERROR : RETURNS_NOTHING;
    const bool is_address = type.tag == TAG_POINTER && type_is_struct(target_of(dwarf, type));
    type = is_address ? target_of(dwarf, type) : type;
    if (inline_matrix(dwarf, type).entry)
        field_hold_array(dwarf, inline_matrix(dwarf, type),
                         &returned.fields[returned.field_count++]);
    else
        fields_add(dwarf, type, (Field){0}, &returned);
    if (signature_pointers(signature) != 2 || signature_pointers(&returned) != 1 ||
        signature->field_count == FIELD_LIMIT)
        return;
    function->returns = is_address ? RETURNS_MATRIX_ADDRESS : RETURNS_MATRIX;
    for (int i = 0; i < returned.field_count; i++)
        if (returned.fields[i].is_pointer)
            function->result = returned.fields[i];
    for (int i = 0; i < signature->field_count; i++)
        signature->fields[i].points_to_const |= signature->fields[i].is_pointer;
    Field field = {.parameter = next_slot(signature),
                   .is_pointer = true,
                   .scalar = function->result.scalar,
                   .leaf = function->result.leaf,
                   .row_length = function->result.row_length,
                   .elements = function->result.elements,
                   .name = "result"};
    TEXT_SET(field.type_name, "%s", function->result.type_name);
    signature->fields[signature->field_count++] = field;
}

// Beside an array that a struct holds, a number that is not its size would be given one.
static bool has_only_sizes(const Signature *signature, const Field *array) {
    for (const Field *field = signature->fields; field < signature->fields + signature->field_count;
         field++)
        if (field != array && field->parameter == array->parameter &&
            (field->is_pointer || !mentions(field->name, TOPIC_SIDE)))
            return false;
    return true;
}

// The sizes and the rows of each matrix must be there to see.
static bool can_be_given(Signature *signature) {
    int tables = 0, nested = 0;
    for (int i = 0; i < signature->field_count; i++) {
        const Field *field = &signature->fields[i];
        if (field->scalar.kind == VALUE_OTHER && (!field->is_pointer || field->vector_depth))
            return false;
        if (field->is_embedded && (field->has_row_table || !has_only_sizes(signature, field)))
            return false;
        // Assigning to it would free our memory.
        if (field->owns_memory && !field->points_to_const)
            return false;
        tables += field->has_row_table;
        nested += field->vector_depth == 2;
    }
    signature->knows_sizes = nested > 0;
    // A lone T ** is a place for a pointer, not a matrix.
    return !signature->too_large && tables != 1;
}

// One that never asks how long a row is was written for square matrices. A lone size, which it is
// not passed, says so.
static void tie_sizes(Signature *signature) {
    const bool knew_sizes = signature->knows_sizes;
    signature->knows_sizes = false;
    if (!knew_sizes || signature_takes_sizes(signature) || signature->field_count == FIELD_LIMIT)
        return;
    const Field side = {.parameter = next_slot(signature),
                        .scalar = {VALUE_INTEGER, sizeof(int), true, TYPE_I32},
                        .name = "n",
                        .type_name = "int "};
    signature->fields[signature->field_count++] = side;
}

bool function_read(const Dwarf *dwarf, int number, Function *function) {
    char name[64];
    TEXT_SET(name, "gemmbench_function_%d", number);
    const Entry *variable = dwarf_find(dwarf, TAG_VARIABLE, name);
    const Resolved type = target_of(dwarf, resolve_type(dwarf, variable ? variable->type : 0));
    if (type.tag != TAG_FUNCTION_TYPE)
        return false;
    Signature *signature = &function->signature;
    *signature = (Signature){.is_host = true};
    const char *space = function->definition->space;
    TEXT_SET(signature->name, "%s%s%s", space, *space ? "::" : "", function->name);

    int pointers = 0;
    for (const Entry *child = NULL; (child = dwarf_next_child(dwarf, type.entry, child));)
        pointers += resolve_type(dwarf, child->type).tag == TAG_POINTER;
    Passage list = function->definition->parameters;
    for (const Entry *child = NULL; (child = dwarf_next_child(dwarf, type.entry, child));) {
        const Resolved parameter = resolve_type(dwarf, child->type);
        const int index = function->formal_count++;
        Declared declared = {0};
        // One that is given its grid has no launch of its own to judge.
        if (child->tag != TAG_PARAMETER || index == FIELD_LIMIT ||
            is_named(target_of(dwarf, parameter), "dim3"))
            return false;
        if (is_named(parameter, "GemmbenchMember")) {
            function->first_formal = 2;
            continue;
        }
        if (index >= function->first_formal)
            next_parameter(&list, &declared);
        // Nothing can be given after a default that stands.
        function->formals[index] =
            index && function->formals[index - 1].passing == PASS_NOTHING
                ? function->formals[index - 1]
                : read_formal(dwarf, parameter, declared, pointers, signature);
    }
    const bool can = can_be_given(signature);
    if (!function->traits.measures_rows)
        tie_sizes(signature);
    read_result(dwarf, target_of(dwarf, type), function);
    return can;
}

bool function_takes_host_memory(const Function *function) {
    bool has_host_form = function->returns >= RETURNS_MATRIX;
    for (int i = 0; i < function->signature.field_count; i++)
        has_host_form |= function->signature.fields[i].vector_depth ||
                         function->signature.fields[i].has_row_table ||
                         function->signature.fields[i].is_embedded;
    return !function->traits.uses_gpu || function->traits.copies || has_host_form;
}
