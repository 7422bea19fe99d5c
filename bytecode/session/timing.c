// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Times some hits, to notice a script that takes over a CPU. One hit in SAMPLE_INTERVAL stands for
 * the others. That can mislead, so a window that looks overloaded only makes every hit of the next
 * one timed, and it is that window which can stop the script.
 */
#include "bytecode/session/hit.h"

/* A prime, so that it does not fall into step with a pattern of probes. */
#define SAMPLE_INTERVAL	127
#define WINDOW_NS	1000000000

static void set_interval(struct tvm_context *context, u32 interval)
{
	context->hits += context->interval - context->countdown;
	context->interval = interval;
	context->countdown = interval;
}

void tvm_time_next_hit(struct tvm_context *context)
{
	set_interval(context, 1);
}

static void watch_load(struct tvm_context *context, u64 busy_ns, u64 now_ns)
{
	u32 percent = context->machine->parameters.overload_percent;
	u64 window_ns = now_ns - context->window_start_ns;
	bool overloaded;

	context->busy_ns += busy_ns;
	if (window_ns < WINDOW_NS)
		return;
	overloaded = percent && context->busy_ns * 100 > window_ns * percent;
	if (overloaded && context->suspected)
		tvm_machine_stop(context->machine, TVM_STOP_OVERLOAD);
	context->suspected = overloaded;
	context->window_start_ns = now_ns;
	context->busy_ns = 0;
}

static void record(struct tvm_timing *timing, u64 elapsed_ns)
{
	if (!timing->hits++ || elapsed_ns < timing->min_ns)
		timing->min_ns = elapsed_ns;
	timing->max_ns = max_t(u64, timing->max_ns, elapsed_ns);
	timing->total_ns += elapsed_ns;
}

/* A handler that runs alone may move to another CPU, where only the local clock is about the same. */
static u64 read_clock(bool alone)
{
	return alone ? tvm_port_local_ns() : tvm_port_stopwatch_ns();
}

enum tvm_outcome tvm_run_timed(struct tvm_context *context)
{
	const struct tvm_probe *probe = context->probe;
	struct tvm_timing *timing = context->timings ? &context->timings[probe->site] : NULL;
	bool alone = context->pending & TVM_RUNS_ALONE;
	u32 stands_for = context->interval;
	enum tvm_outcome outcome;
	u64 start_ns, elapsed_ns;

	set_interval(context, timing || context->suspected ? 1 : SAMPLE_INTERVAL);
	start_ns = read_clock(alone);
	outcome = tvm_run(context, probe);
	elapsed_ns = max_t(s64, read_clock(alone) - start_ns, 0);
	if (!alone)
		watch_load(context, elapsed_ns * stands_for, start_ns + elapsed_ns);
	if (!timing)
		tvm_tally_add(&context->machine->sites[probe->site].estimated_hits, stands_for);
	/* The entry half of a return probe costs time, but is not a hit of its own. */
	if (timing && probe == &context->machine->sites[probe->site].handler)
		record(timing, elapsed_ns);
	else if (timing)
		timing->total_ns += elapsed_ns;
	return outcome;
}
