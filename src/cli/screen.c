#include "cli/screen.h"

#include "collect/family.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

/* The other page of the terminal, without a cursor and without wrapping; and back. */
#define ENTER "\x1b[?1049h\x1b[?25l\x1b[?7l"
#define LEAVE "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l"

static struct {
    volatile sig_atomic_t is_taken;
    bool has_keys;
    struct termios original;
    int signal_fd;
    sigset_t original_mask;
    unsigned escape_length; /* of the sequence that is being typed */
} screen;

static void put(const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t count = write(STDOUT_FILENO, text, left);
        if (count <= 0)
            return;
        text += count;
        left -= (size_t)count;
    }
}

static void take(void)
{
    struct termios raw = screen.original;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    screen.is_taken = true;
    if (screen.has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    put(ENTER);
}

/* A signal handler may call it. */
static void give_back(void)
{
    if (!screen.is_taken)
        return;
    put(LEAVE);
    if (screen.has_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &screen.original);
    screen.is_taken = false;
}

static void give_back_and_die(int number)
{
    give_back();
    signal(number, SIG_DFL);
    raise(number);
}

void uh_screen_open(void)
{
    static const int fatal[] = {SIGABRT, SIGALRM, SIGBUS,  SIGFPE,  SIGILL, SIGPIPE,
                                SIGSEGV, SIGTRAP, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        signal(fatal[i], give_back_and_die);
    sigset_t watched;
    uh_stop_signals(&watched);
    sigaddset(&watched, SIGWINCH);
    sigaddset(&watched, SIGTSTP);
    pthread_sigmask(SIG_BLOCK, &watched, &screen.original_mask);
    screen.signal_fd = signalfd(-1, &watched, SFD_CLOEXEC);
    screen.has_keys = tcgetattr(STDIN_FILENO, &screen.original) == 0;
    take();
}

void uh_screen_close(void)
{
    give_back();
    close(screen.signal_fd);
    pthread_sigmask(SIG_SETMASK, &screen.original_mask, nullptr);
}

uh_screen_size uh_screen_measure(void)
{
    struct winsize size = {};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (uh_screen_size){size.ws_col ? size.ws_col : 80, size.ws_row ? size.ws_row : 24};
}

/* Each line is erased as it is written, since erasing all first would flicker. */
void uh_screen_show(const char *lines)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    size_t number = 1;
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        g_string_append_printf(out, "\x1b[%zuH\x1b[2K%.*s", number++, (int)(end - lines), lines);
    put(out->str);
}

static int take_signal(void)
{
    struct signalfd_siginfo info;
    if (read(screen.signal_fd, &info, sizeof info) != sizeof info)
        return UH_KEY_NONE;
    if (info.ssi_signo == SIGTSTP) {
        give_back();
        raise(SIGSTOP);
        take();
    }
    return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH ? UH_KEY_REDRAW : UH_KEY_STOP;
}

/* An arrow is an escape, '[' or 'O', and a letter. Other sequences are passed over. */
static int take_key(void)
{
    unsigned char byte;
    if (read(STDIN_FILENO, &byte, 1) != 1)
        return UH_KEY_STOP;
    unsigned length = screen.escape_length;
    bool goes_on = length == 1 ? byte == '[' || byte == 'O' : length > 1 && byte < '@';
    screen.escape_length = byte == '\x1b' ? 1 : goes_on ? length + 1 : 0;
    if (screen.escape_length > 0)
        return UH_KEY_NONE;
    if (length <= 1)
        return byte;
    return byte == 'A' ? UH_KEY_UP : byte == 'B' ? UH_KEY_DOWN : UH_KEY_NONE;
}

int uh_screen_await(int fd, int timeout_ms, bool *readable)
{
    struct pollfd news[] = {{screen.signal_fd, POLLIN, 0},
                            {screen.has_keys ? STDIN_FILENO : -1, POLLIN, 0},
                            {fd, POLLIN, 0}};
    poll(news, G_N_ELEMENTS(news), timeout_ms);
    *readable = news[2].revents != 0;
    if (news[0].revents)
        return take_signal();
    return news[1].revents ? take_key() : UH_KEY_NONE;
}
