// SPDX-License-Identifier: GPL-2.0-or-later
/* /dev/tapvm: checks privilege, and copies requests and answers. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kvm-module/device/session.h"
#include "kvm-module/listeners/ways.h"
#include "kvm-module/platform/arch.h"
#include "kvm-module/platform/memory.h"
#include "kvm-module/platform/signals.h"
#include "kvm-module/probes/modules.h"

static long answer(void __user *argument, const void *reply, size_t size)
{
	return copy_to_user(argument, reply, size) ? -EFAULT : 0;
}

static noinline_for_stack long get_version(void __user *argument)
{
	struct tapvm_version version = {
		.interface = TAPVM_INTERFACE_VERSION,
		.format = TVM_FORMAT_VERSION,
		.probe_kinds = tapvm_supported_kinds(),
		.release = TAPVM_RELEASE,
		.runtime = tapvm_runtime_id(),
	};

	return answer(argument, &version, sizeof(version));
}

static noinline_for_stack long add_target(struct tapvm_session *session, void __user *argument)
{
	struct tapvm_target request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return tapvm_session_add_target(session, &request);
}

static long give_file(struct tapvm_session *session, void __user *argument)
{
	struct tapvm_given_file request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return tapvm_session_give_file(session, &request);
}

static noinline_for_stack long load(struct tapvm_session *session, void __user *argument)
{
	struct tapvm_load request;
	long error;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	error = tapvm_session_load(session, &request);
	return answer(argument, &request, sizeof(request)) ?: error;
}

static noinline_for_stack long get_status(struct tapvm_session *session, void __user *argument)
{
	struct tvm_status status;

	tapvm_session_status(session, &status);
	return answer(argument, &status, sizeof(status));
}

static noinline_for_stack long take_error(struct tapvm_session *session, void __user *argument)
{
	struct tvm_error error;

	if (!tapvm_session_take_error(session, &error))
		return -ENOENT;
	return answer(argument, &error, sizeof(error));
}

static noinline_for_stack long get_sites(struct tapvm_session *session, void __user *argument)
{
	struct tvm_site_report __user *reports;
	struct tapvm_site_reports request;
	struct tvm_site_report report;
	u32 i;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if ((u64)request.first + request.count > session->machine->image.site_count)
		return -EINVAL;
	reports = u64_to_user_ptr(request.reports);
	for (i = 0; i < request.count; i++) {
		tapvm_session_site_report(session, request.first + i, &report);
		if (answer(&reports[i], &report, sizeof(report)))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

static long input(struct tapvm_session *session, void __user *argument)
{
	struct tapvm_input request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return tapvm_probes_input(&session->probes, request.site, u64_to_user_ptr(request.text),
				  request.size);
}

static noinline_for_stack long offer_file(struct tapvm_session *session, void __user *argument)
{
	struct tapvm_met_file request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return tapvm_offer_file(session->met_files, &request) ?:
	       answer(argument, &request, sizeof(request));
}

static long serve_stacks(struct tapvm_session *session, unsigned int command, void __user *argument)
{
	struct tapvm_numbered_bytes request;

	if (!session->met_files)
		return -EINVAL;
	if (command == TAPVM_TAKE_MET_FILE)
		return tapvm_take_met_file(session->met_files, argument);
	if (command == TAPVM_OFFER_FILE)
		return offer_file(session, argument);
	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (command == TAPVM_SUPPLY_TABLE)
		return tapvm_supply_table(session->met_files, &request);
	return tapvm_get_completed(session->met_files, &request) ?:
	       answer(argument, &request, sizeof(request));
}

static noinline_for_stack long name_address(struct tapvm_kernel_symbol __user *request)
{
	char text[TVM_SYMBOL_SIZE];
	u64 address;

	BUILD_BUG_ON(sizeof(text) != sizeof(request->text));
	if (copy_from_user(&address, &request->address, sizeof(address)))
		return -EFAULT;
	tvm_port_symbol(address, text);
	return answer(request->text, text, strlen(text) + 1);
}

static long control(struct tapvm_session *session, unsigned int command, void __user *argument)
{
	switch (command) {
	case TAPVM_START:
		return tapvm_session_start(session);
	case TAPVM_STOP:
		return tapvm_session_stop(session);
	case TAPVM_GET_STATUS:
		return get_status(session, argument);
	case TAPVM_TAKE_ERROR:
		return take_error(session, argument);
	case TAPVM_GET_SITES:
		return get_sites(session, argument);
	case TAPVM_INPUT:
		return input(session, argument);
	case TAPVM_TAKE_MET_FILE:
	case TAPVM_OFFER_FILE:
	case TAPVM_SUPPLY_TABLE:
	case TAPVM_GET_COMPLETED:
		return serve_stacks(session, command, argument);
	case TAPVM_NAME_ADDRESS:
		return name_address(argument);
	default:
		return -ENOTTY;
	}
}

/* Privilege is checked at every call, since a descriptor can be inherited or passed on. */
static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct tapvm_session *session = file->private_data;

	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	if (command == TAPVM_GET_VERSION)
		return get_version((void __user *)argument);
	if (command == TAPVM_ADD_TARGET)
		return add_target(session, (void __user *)argument);
	if (command == TAPVM_GIVE_FILE)
		return give_file(session, (void __user *)argument);
	if (command == TAPVM_LOAD)
		return load(session, (void __user *)argument);
	if (!tapvm_session_machine(session))
		return -EINVAL;
	return control(session, command, (void __user *)argument);
}

/* Whoever reads is the loader: it changes when a session is detached. */
static struct tvm_machine *machine_for_reader(struct tapvm_session *session)
{
	struct tvm_machine *machine = tapvm_session_machine(session);

	if (machine && READ_ONCE(machine->loader_pid) != current->tgid)
		WRITE_ONCE(machine->loader_pid, current->tgid);
	return machine;
}

static ssize_t device_read(struct file *file, char __user *buffer, size_t room, loff_t *position)
{
	struct tapvm_session *session = file->private_data;
	struct tvm_machine *machine;

	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	machine = machine_for_reader(session);
	return machine ? tapvm_transport_read(&session->transport, machine, buffer, room) : 0;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct tapvm_session *session = file->private_data;
	struct tvm_machine *machine;

	if (!capable(CAP_SYS_ADMIN))
		return EPOLLERR;
	poll_wait(file, &session->transport.waiters, table);
	machine = machine_for_reader(session);
	if (!machine)
		return 0;
	return tapvm_transport_poll(&session->transport, machine) |
	       (tapvm_has_met_file(session->met_files) ? EPOLLRDBAND : 0);
}

static int device_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	file->private_data = tapvm_session_create();
	return file->private_data ? stream_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	tapvm_session_destroy(file->private_data);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

struct tapvm_session *tapvm_session_of(struct file *file)
{
	return file->f_op == &operations ? file->private_data : NULL;
}

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tapvm",
	.fops = &operations,
	.mode = 0600,
};

static void stop_watching(void)
{
	if (TAPVM_HAS_DIRECT_CALLS)
		tapvm_direct_exit();
	tapvm_modules_exit();
}

static int __init tapvm_init(void)
{
	int error;

	tapvm_arch_init();
	tapvm_memory_init();
	tapvm_guard_init();
	tapvm_modules_init();
	if (TAPVM_HAS_DIRECT_CALLS)
		tapvm_direct_init();
	error = misc_register(&device);
	if (error)
		stop_watching();
	return error;
}

static void __exit tapvm_exit(void)
{
	misc_deregister(&device);
	tapvm_signals_exit();
	stop_watching();
}

module_init(tapvm_init);
module_exit(tapvm_exit);

MODULE_DESCRIPTION("Verifies tapvm bytecode and runs it at probe hits");
MODULE_LICENSE("GPL");
MODULE_VERSION(TAPVM_RELEASE);
