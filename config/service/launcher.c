/* Runs its arguments as a child, so that macOS holds this app responsible for the microphone. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

extern char **environ;
static pid_t child;

static void forward(int number) { kill(child, number); }

int main(int count, char **arguments) {
    int status;
    /* A missing program is a permanent error, and only status 0 stops launchd from trying again. */
    if (count < 2 || posix_spawn(&child, arguments[1], 0, 0, arguments + 1, environ)) return 0;
    signal(SIGTERM, forward);
    signal(SIGINT, forward);
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
