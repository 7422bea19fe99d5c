// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: sampler NANOSECONDS
 *
 * A sampling profiler, as OProfile was: it has the kernel record what CPU 0 is running at that
 * interval. It prints "ready", and at SIGTERM how many samples it read and how many were lost.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RING_PAGES 16

struct counts {
	unsigned long long read, lost;
};

static volatile sig_atomic_t ending;

static void end(int number)
{
	ending = number;
}

/* Records are made of aligned 64-bit words, so none of those straddles the ring's end. */
static const void *word_at(const struct perf_event_mmap_page *ring, uint64_t place)
{
	return (const char *)ring + ring->data_offset + (place & (ring->data_size - 1));
}

static void drain(struct perf_event_mmap_page *ring, struct counts *counts)
{
	uint64_t head = *(volatile __u64 *)&ring->data_head, tail = ring->data_tail;

	__sync_synchronize();
	while (tail < head) {
		const struct perf_event_header *record = word_at(ring, tail);

		if (record->type == PERF_RECORD_SAMPLE)
			counts->read++;
		else if (record->type == PERF_RECORD_LOST)
			counts->lost += *(const uint64_t *)word_at(ring, tail + 16);
		tail += record->size;
	}
	__sync_synchronize();
	ring->data_tail = tail;
}

int main(int argc, char **argv)
{
	struct perf_event_attr event = {
		.size = sizeof(event),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		.exclude_idle = 1,
	};
	struct pollfd samples = { .events = POLLIN };
	struct perf_event_mmap_page *ring;
	struct counts counts = { 0, 0 };

	if (argc != 2 || atol(argv[1]) <= 0)
		errx(2, "usage: sampler NANOSECONDS");
	event.sample_period = atol(argv[1]);
	samples.fd = syscall(SYS_perf_event_open, &event, -1, 0, -1, 0);
	if (samples.fd < 0)
		err(1, "perf_event_open");
	ring = mmap(NULL, (1 + RING_PAGES) * sysconf(_SC_PAGESIZE), PROT_READ | PROT_WRITE,
		    MAP_SHARED, samples.fd, 0);
	if (ring == MAP_FAILED)
		err(1, "mmap");
	signal(SIGTERM, end);
	puts("ready");
	fflush(stdout);
	do {
		poll(&samples, 1, 1000);
		drain(ring, &counts);
	} while (!ending);
	drain(ring, &counts);
	printf("%llu %llu\n", counts.read, counts.lost);
	return 0;
}
