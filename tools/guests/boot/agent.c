// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Process 1 of a guest: runs the host's shell commands, one at a time, and carries their input,
 * output and status over one device. A frame is a type byte, a 16-bit little-endian length and
 * that many bytes. tools/guests/channel.py is the other end.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum frame_type {
	PADDING = 0,	/* A lone byte, with no length. */
	RUN = 'r',
	STDIN = 'i',	/* Empty at the end of input; otherwise answered by READY. */
	STDIN_PLACED = 'w',	/* The same, but holding just the size: see announce(). */
	SIGNAL = 's',
	PING = 'p',	/* Answered by PING. */
	READY = 'y',
	STDOUT = 'o',
	STDERR = 'e',
	EXIT = 'x',
};

#define HEADER 3
#define MAX_PAYLOAD 65535
#define OUTPUT_CHUNK 16384
#define PAGE 4096
#define INPUT_PAGES 16

static int channel;
static pid_t command;
static int to_stdin = -1, from_stdout = -1, from_stderr = -1;
static unsigned char input[INPUT_PAGES * PAGE] __attribute__((aligned(PAGE)));
static size_t input_done, input_size;

static void die(const char *what)
{
	perror(what);
	exit(1);
}

static void close_pipe(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static void send_frame(enum frame_type type, const void *payload, size_t size)
{
	static unsigned char frame[HEADER + OUTPUT_CHUNK];

	frame[0] = type;
	frame[1] = size & 0xff;
	frame[2] = size >> 8;
	memcpy(frame + HEADER, payload, size);
	for (size_t done = 0; done < HEADER + size;) {
		ssize_t n = write(channel, frame + done, HEADER + size - done);

		if (n < 0)
			die("agent: write");
		done += n;
	}
}

static void receive(unsigned char *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = read(channel, buffer + done, size - done);

		if (n < 0)
			die("agent: read");
		if (n == 0)	/* A virtio port whose host side is not connected yet. */
			usleep(10000);
		done += n;
	}
}

static void start_command(const char *text)
{
	int in[2], out[2], err[2];
	sigset_t none;

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || pipe2(err, O_CLOEXEC))
		die("agent: pipe");
	command = vfork();
	if (command == 0) {
		setsid();
		dup2(in[0], 0);
		dup2(out[1], 1);
		dup2(err[1], 2);
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		execl("/bin/sh", "sh", "-c", text, NULL);
		_exit(127);
	}
	if (command < 0)
		die("agent: fork");
	close(in[0]);
	close(out[1]);
	close(err[1]);
	to_stdin = in[1];
	from_stdout = out[0];
	from_stderr = err[0];
	fcntl(to_stdin, F_SETFL, O_NONBLOCK);
}

static void serve_frame(void)
{
	static unsigned char payload[MAX_PAYLOAD + 1];
	unsigned char header[HEADER];
	size_t size;

	receive(header, 1);
	if (header[0] == PADDING)
		return;
	receive(header + 1, HEADER - 1);
	size = header[1] | header[2] << 8;
	receive(payload, size);
	payload[size] = 0;

	if (header[0] == RUN) {
		start_command((char *)payload);
	} else if (header[0] == PING) {
		send_frame(PING, "", 0);
	} else if (header[0] == SIGNAL && command) {
		kill(-command, payload[0]);
	} else if (header[0] == STDIN && size == 0) {
		close_pipe(&to_stdin);
	} else if (header[0] == STDIN && to_stdin >= 0) {
		memcpy(input, payload, size);
		input_done = 0;
		input_size = size;
	} else if (header[0] == STDIN_PLACED && to_stdin >= 0) {
		input_done = 0;
		input_size = payload[0] | payload[1] << 8;
	}
}

static void feed_stdin(void)
{
	ssize_t n = write(to_stdin, input + input_done, input_size - input_done);

	if (n < 0 && errno != EAGAIN)
		close_pipe(&to_stdin);
	if (n > 0)
		input_done += n;
	if (input_done == input_size)
		send_frame(READY, "", 0);
}

static int relay(int *fd, enum frame_type type)
{
	static char buffer[OUTPUT_CHUNK];
	ssize_t n = read(*fd, buffer, sizeof(buffer));

	if (n > 0)
		send_frame(type, buffer, n);
	else
		close_pipe(fd);
	return n;
}

/* Takes only what is there now: a background process may hold the pipe open for ever. */
static void drain(int *fd, enum frame_type type)
{
	int left = 0;

	ioctl(*fd, FIONREAD, &left);
	while (left > 0 && *fd >= 0)
		left -= relay(fd, type);
	close_pipe(fd);
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	unsigned char code;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof(info)) < 0)
		die("agent: signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		command = 0;
		input_done = input_size;
		close_pipe(&to_stdin);
		drain(&from_stdout, STDOUT);
		drain(&from_stderr, STDERR);
		code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		send_frame(EXIT, &code, 1);
	}
}

static void open_channel(const char *device)
{
	struct termios mode;

	/* A virtio port appears a moment after its driver has loaded. */
	while ((channel = open(device, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
		usleep(10000);
	if (tcgetattr(channel, &mode) == 0) {
		cfmakeraw(&mode);
		cfsetspeed(&mode, B3000000);
		tcsetattr(channel, TCSANOW, &mode);
	}
}

/*
 * An emulated serial port takes in one byte at a time, at great cost. So the first frame tells
 * the host which physical pages hold the input buffer, and it can write to them directly.
 * They stay ours because commands are started by vfork, which copies no page.
 */
static void announce(void)
{
	uint64_t pages[INPUT_PAGES];
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	off_t first = (uintptr_t)input / PAGE * sizeof(*pages);

	memset(input, 1, sizeof(input));
	if (mlock(input, sizeof(input)) || pread(pagemap, pages, sizeof(pages), first) < 0)
		die("agent: pagemap");
	close(pagemap);
	send_frame(READY, pages, sizeof(pages));
}

int main(int argc, char **argv)
{
	sigset_t blocked;
	int signals;

	if (argc != 2)
		die("usage: agent DEVICE");
	unsetenv("channel");
	open_channel(argv[1]);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGCHLD);
	signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	sigaddset(&blocked, SIGPIPE);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	announce();

	for (;;) {
		struct pollfd events[] = {
			{ .fd = from_stdout, .events = POLLIN },
			{ .fd = from_stderr, .events = POLLIN },
			{ .fd = input_done < input_size ? to_stdin : -1, .events = POLLOUT },
			{ .fd = signals, .events = POLLIN },
			{ .fd = channel, .events = POLLIN },
		};

		if (poll(events, sizeof(events) / sizeof(*events), -1) < 0)
			continue;
		if (events[0].revents)
			relay(&from_stdout, STDOUT);
		if (events[1].revents)
			relay(&from_stderr, STDERR);
		if (events[2].revents)
			feed_stdin();
		if (events[3].revents)
			reap(signals);
		if (events[4].revents & POLLIN)
			serve_frame();
	}
}
