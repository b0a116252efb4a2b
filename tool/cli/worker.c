#include "tool/cli/worker.h"

#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 50
// For a profiler or a sanitizer that is attached to the worker to write its report.
#define GRACE_MS 5000
#define GROWTH_LIMIT_KIBIBYTES (1 << 20)

// The worker leads a process group of this number, which holds the compilers that it starts.
static volatile sig_atomic_t worker;
static int channel;

Watch *worker_watch(void) {
    static Watch *page;
    if (!page)
        page = allocate_shared(sizeof *page);
    return page;
}

bool worker_is_alive(void) {
    return worker != 0;
}

// --- In the worker. ---

static void end_own_group(int signal_number) {
    (void)signal_number;
    kill(0, SIGKILL);
}

static void become_worker(pid_t parent) {
    setpgid(0, 0);
    signal(SIGHUP, end_own_group);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    if (getppid() != parent)
        _exit(0);
    signal(SIGTTOU, SIG_IGN); // the group is in the terminal's background, yet writes to stderr
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); // a crash is a result here
    // What a kernel prints must not land among the rows.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    watch_attach(worker_watch());
}

// cuBLAS keeps every kernel that it has ever loaded, and a user's library may leak. Only a new
// process gets that memory back.
static bool has_outgrown_first_case(void) {
    static long first_kibibytes;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (!first_kibibytes)
        first_kibibytes = usage.ru_maxrss;
    return usage.ru_maxrss - first_kibibytes > GROWTH_LIMIT_KIBIBYTES;
}

static WorkerState run(const Case *request) {
    const WorkerState state = bench_run(request);
    return state == WORKER_FIT && has_outgrown_first_case() ? WORKER_SPENT : state;
}

static _Noreturn void serve(int parent) {
    Order order;
    while (TEMP_FAILURE_RETRY(recv(parent, &order, sizeof order, 0)) == sizeof order) {
        Answer answer = {.exit_code = -1};
        if (order.kind == ORDER_DESCRIBE)
            answer.described = bench_describe(order.request.device, &answer.device, &answer.why);
        else if (order.kind == ORDER_PREPARE)
            bench_prepare(&order.request);
        else
            answer.state = run(&order.request);
        watch_disarm();
        fflush(stdout);
        send(parent, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

// --- In the parent. ---

// Returns the worker's wait status.
static int kill_group(void) {
    int status = 0;
    kill(-worker, SIGKILL);
    waitpid(worker, &status, 0);
    worker = 0;
    close(channel);
    return status;
}

// The worker would follow its parent anyway; this way its GPU is free when the prompt returns.
static void die_after_worker(int signal_number) {
    if (worker)
        kill_group();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void catch_signals(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (int i = 0; i < (int)COUNT_OF(fatal); i++)
        if (signal(fatal[i], die_after_worker) == SIG_IGN) // as under nohup
            signal(fatal[i], SIG_IGN);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, there would be no status to wait for
}

static void start(void) {
    worker_watch()->deadline = 0;
    watch_store(); // mapped before the fork, to be shared
    catch_signals();
    int ends[2];
    const pid_t parent = getpid();
    const pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    if (child < 0)
        machine_failed("cannot start a worker: %s", strerror(errno));
    if (child == 0) {
        close(ends[0]);
        become_worker(parent);
        serve(ends[1]);
    }
    setpgid(child, child); // both do it, so that it holds whichever runs first
    close(ends[1]);
    channel = ends[0];
    worker = child;
}

static bool channel_is_ready(int milliseconds) {
    return poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, milliseconds) > 0;
}

// Its end does not close the channel while a child of its own holds a copy.
static bool has_ended(void) {
    siginfo_t info = {0};
    waitid(P_PID, worker, &info, WEXITED | WNOHANG | WNOWAIT);
    return info.si_pid != 0;
}

// Not for want of a terminal, which a worker would wait for in vain.
static bool is_stopped(void) {
    siginfo_t info = {0};
    waitid(P_PID, worker, &info, WSTOPPED | WNOHANG | WNOWAIT);
    return info.si_pid != 0 && info.si_status != SIGTTIN;
}

// A launch is charged only with time that this process saw pass while the worker could run. A long
// step from the last look means that both may have been stopped, frozen or suspended.
static bool is_overdue(double *last_look) {
    Watch *page = worker_watch();
    const double now = clock_seconds(), step = now - *last_look;
    *last_look = now;
    page->paused_seconds =
        page->paused_seconds + (is_stopped() ? step : fmax(0, step - 2e-3 * POLL_MS));
    const double deadline = page->deadline;
    return deadline > 0 && now - page->paused_seconds > deadline;
}

static Answer bury(Death death) {
    const int status = kill_group();
    Answer answer = {.death = death, .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1};
    worker_watch()->last_signal =
        death == DEATH_CRASH && WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (death == DEATH_TIMEOUT)
        refuse(&answer.why, "a launch did not end within %.3g s; --timeout allows more",
               worker_watch()->allowed_seconds);
    else if (WIFEXITED(status))
        refuse(&answer.why, "the process exited with code %d", answer.exit_code);
    else
        refuse(&answer.why, "the process died of signal %d (%s)", WTERMSIG(status),
               strsignal(WTERMSIG(status)));
    return answer;
}

Answer worker_ask(const Order *order, void (*tick)(void)) {
    if (!worker)
        start();
    double last_look = clock_seconds();
    send(channel, order, sizeof *order, MSG_NOSIGNAL); // a failure shows below, as a death
    while (!channel_is_ready(POLL_MS)) {
        if (is_overdue(&last_look))
            return bury(DEATH_TIMEOUT);
        if (has_ended() && !channel_is_ready(0))
            return bury(DEATH_CRASH);
        tick();
    }
    Answer answer;
    return recv(channel, &answer, sizeof answer, 0) == sizeof answer ? answer : bury(DEATH_CRASH);
}

void worker_stop(void) {
    if (!worker)
        return;
    shutdown(channel, SHUT_WR);
    channel_is_ready(GRACE_MS);
    kill_group();
}
