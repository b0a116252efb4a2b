"""Run by python3 itself. Prints its version, its own path and that of its shared library."""

import os
import sys
import sysconfig

if __name__ == "__main__":
    # A Python that is linked statically often has the library too, and does not say so.
    name = "libpython" + str(sysconfig.get_config_var("LDVERSION")) + ".so"
    built_for = sysconfig.get_config_var("LIBDIR") or "/usr/lib"
    folders = [
        os.path.join(sys.base_prefix, "lib"),
        built_for,
        os.path.join(built_for, sysconfig.get_config_var("MULTIARCH") or ""),
    ]
    paths = [os.path.join(folder, name + ending) for folder in folders for ending in (".1.0", "")]
    library = next(filter(os.path.exists, paths), "")
    fields = [
        "minor=" + str(sys.version_info[1]),
        "program=" + sys.executable,
        "library=" + library,
    ]
    sys.stdout.buffer.write(b"".join(b"\0" + os.fsencode(field) for field in fields))
