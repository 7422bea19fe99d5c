// SPDX-License-Identifier: GPL-2.0-or-later
#include "compiler/probes/values/constants.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

namespace tapvm::probes {
namespace {

// Each table is " NAME=VALUE NAME=VALUE ": text costs nothing at start-up, unlike relocations.
constexpr std::string_view kEverywhere =
    " "
    // Errors
    "EPERM=1 ENOENT=2 ESRCH=3 EINTR=4 EIO=5 ENXIO=6 E2BIG=7 ENOEXEC=8 EBADF=9 ECHILD=10 EAGAIN=11 "
    "ENOMEM=12 EACCES=13 EFAULT=14 ENOTBLK=15 EBUSY=16 EEXIST=17 EXDEV=18 ENODEV=19 ENOTDIR=20 "
    "EISDIR=21 EINVAL=22 ENFILE=23 EMFILE=24 ENOTTY=25 ETXTBSY=26 EFBIG=27 ENOSPC=28 ESPIPE=29 "
    "EROFS=30 EMLINK=31 EPIPE=32 EDOM=33 ERANGE=34 EDEADLK=35 ENAMETOOLONG=36 ENOLCK=37 ENOSYS=38 "
    "ENOTEMPTY=39 ELOOP=40 EWOULDBLOCK=11 ENOMSG=42 EIDRM=43 ECHRNG=44 EL2NSYNC=45 EL3HLT=46 "
    "EL3RST=47 ELNRNG=48 EUNATCH=49 ENOCSI=50 EL2HLT=51 EBADE=52 EBADR=53 EXFULL=54 ENOANO=55 "
    "EBADRQC=56 EBADSLT=57 EDEADLOCK=35 EBFONT=59 ENOSTR=60 ENODATA=61 ETIME=62 ENOSR=63 "
    "ENONET=64 ENOPKG=65 EREMOTE=66 ENOLINK=67 EADV=68 ESRMNT=69 ECOMM=70 EPROTO=71 EMULTIHOP=72 "
    "EDOTDOT=73 EBADMSG=74 EOVERFLOW=75 ENOTUNIQ=76 EBADFD=77 EREMCHG=78 ELIBACC=79 ELIBBAD=80 "
    "ELIBSCN=81 ELIBMAX=82 ELIBEXEC=83 EILSEQ=84 ERESTART=85 ESTRPIPE=86 EUSERS=87 ENOTSOCK=88 "
    "EDESTADDRREQ=89 EMSGSIZE=90 EPROTOTYPE=91 ENOPROTOOPT=92 EPROTONOSUPPORT=93 "
    "ESOCKTNOSUPPORT=94 EOPNOTSUPP=95 EPFNOSUPPORT=96 EAFNOSUPPORT=97 EADDRINUSE=98 "
    "EADDRNOTAVAIL=99 ENETDOWN=100 ENETUNREACH=101 ENETRESET=102 ECONNABORTED=103 ECONNRESET=104 "
    "ENOBUFS=105 EISCONN=106 ENOTCONN=107 ESHUTDOWN=108 ETOOMANYREFS=109 ETIMEDOUT=110 "
    "ECONNREFUSED=111 EHOSTDOWN=112 EHOSTUNREACH=113 EALREADY=114 EINPROGRESS=115 ESTALE=116 "
    "EUCLEAN=117 ENOTNAM=118 ENAVAIL=119 EISNAM=120 EREMOTEIO=121 EDQUOT=122 ENOMEDIUM=123 "
    "EMEDIUMTYPE=124 ECANCELED=125 ENOKEY=126 EKEYEXPIRED=127 EKEYREVOKED=128 EKEYREJECTED=129 "
    "EOWNERDEAD=130 ENOTRECOVERABLE=131 ERFKILL=132 EHWPOISON=133 "
    "ERESTARTSYS=512 ERESTARTNOINTR=513 ERESTARTNOHAND=514 ENOIOCTLCMD=515 "
    "ERESTART_RESTARTBLOCK=516 EPROBE_DEFER=517 ENOTSUPP=524 EIOCBQUEUED=529 "
    // Signals
    "SIGHUP=1 SIGINT=2 SIGQUIT=3 SIGILL=4 SIGTRAP=5 SIGABRT=6 SIGIOT=6 SIGBUS=7 SIGFPE=8 "
    "SIGKILL=9 SIGUSR1=10 SIGSEGV=11 SIGUSR2=12 SIGPIPE=13 SIGALRM=14 SIGTERM=15 SIGSTKFLT=16 "
    "SIGCHLD=17 SIGCONT=18 SIGSTOP=19 SIGTSTP=20 SIGTTIN=21 SIGTTOU=22 SIGURG=23 SIGXCPU=24 "
    "SIGXFSZ=25 SIGVTALRM=26 SIGPROF=27 SIGWINCH=28 SIGIO=29 SIGPOLL=29 SIGPWR=30 "
    "SIGSYS=31 SIGRTMIN=32 "
    // Files
    "O_ACCMODE=03 O_RDONLY=0 O_WRONLY=01 O_RDWR=02 O_CREAT=0100 O_EXCL=0200 O_NOCTTY=0400 "
    "O_TRUNC=01000 O_APPEND=02000 O_NONBLOCK=04000 O_DSYNC=010000 O_NOATIME=01000000 "
    "O_CLOEXEC=02000000 O_SYNC=04010000 O_PATH=010000000 O_NDELAY=04000 "
    "S_IFMT=0170000 S_IFSOCK=0140000 S_IFLNK=0120000 S_IFREG=0100000 S_IFBLK=060000 "
    "S_IFDIR=040000 S_IFCHR=020000 S_IFIFO=010000 S_ISUID=04000 S_ISGID=02000 S_ISVTX=01000 "
    "S_IRWXU=0700 S_IRUSR=0400 S_IWUSR=0200 S_IXUSR=0100 S_IRWXG=070 S_IRGRP=040 S_IWGRP=020 "
    "S_IXGRP=010 S_IRWXO=07 S_IROTH=04 S_IWOTH=02 S_IXOTH=01 "
    "AT_FDCWD=-100 "
    "SEEK_SET=0 SEEK_CUR=1 SEEK_END=2 "
    "NAME_MAX=255 PATH_MAX=4096 "
    "MINORBITS=20 MINORMASK=1048575 "
    // Memory
    "MAP_SHARED=0x1 MAP_PRIVATE=0x2 PROT_READ=0x1 PROT_WRITE=0x2 PROT_EXEC=0x4 PROT_NONE=0x0 "
    "MAP_FIXED=0x10 MAP_ANONYMOUS=0x20 MAP_POPULATE=0x8000 MAP_STACK=0x20000 MAP_HUGETLB=0x40000 "
    "VM_READ=0x1 VM_WRITE=0x2 VM_EXEC=0x4 VM_SHARED=0x8 "
    // Tasks
    "CLONE_VM=0x100 CLONE_FS=0x200 CLONE_FILES=0x400 CLONE_SIGHAND=0x800 CLONE_PIDFD=0x1000 "
    "CLONE_PTRACE=0x2000 CLONE_VFORK=0x4000 CLONE_PARENT=0x8000 CLONE_THREAD=0x10000 "
    "CLONE_NEWNS=0x20000 CLONE_SYSVSEM=0x40000 CLONE_SETTLS=0x80000 CLONE_PARENT_SETTID=0x100000 "
    "CLONE_CHILD_CLEARTID=0x200000 CLONE_DETACHED=0x400000 CLONE_UNTRACED=0x800000 "
    "CLONE_CHILD_SETTID=0x1000000 CLONE_NEWCGROUP=0x2000000 CLONE_NEWUTS=0x4000000 "
    "CLONE_NEWIPC=0x8000000 CLONE_NEWUSER=0x10000000 CLONE_NEWPID=0x20000000 "
    "CLONE_NEWNET=0x40000000 CLONE_IO=0x80000000 CLONE_CLEAR_SIGHAND=0x100000000 "
    "CLONE_INTO_CGROUP=0x200000000 CLONE_NEWTIME=0x80 "
    "TASK_RUNNING=0x0 TASK_INTERRUPTIBLE=0x1 TASK_UNINTERRUPTIBLE=0x2 __TASK_STOPPED=0x4 "
    "__TASK_TRACED=0x8 EXIT_DEAD=0x10 EXIT_ZOMBIE=0x20 TASK_DEAD=0x80 PF_EXITING=0x4 "
    "PF_WQ_WORKER=0x20 PF_FORKNOEXEC=0x40 PF_KTHREAD=0x200000 "
    "FUTEX_WAIT=0 FUTEX_WAKE=1 FUTEX_REQUEUE=3 FUTEX_CMP_REQUEUE=4 FUTEX_WAKE_OP=5 "
    "FUTEX_LOCK_PI=6 FUTEX_UNLOCK_PI=7 FUTEX_WAIT_BITSET=9 FUTEX_WAKE_BITSET=10 "
    "FUTEX_PRIVATE_FLAG=128 FUTEX_CLOCK_REALTIME=256 "
    // Sockets
    "AF_UNSPEC=0 AF_UNIX=1 AF_LOCAL=1 AF_INET=2 AF_BRIDGE=7 AF_INET6=10 AF_NETLINK=16 "
    "AF_PACKET=17 PF_UNSPEC=0 PF_UNIX=1 PF_LOCAL=1 PF_INET=2 PF_BRIDGE=7 PF_INET6=10 "
    "PF_NETLINK=16 PF_PACKET=17 "
    "ETH_P_IP=0x800 ETH_P_ARP=0x806 ETH_P_8021Q=0x8100 ETH_P_IPV6=0x86dd ETH_P_ALL=0x3 "
    // Time
    "MSEC_PER_SEC=1000 USEC_PER_MSEC=1000 NSEC_PER_USEC=1000 NSEC_PER_MSEC=1000000 "
    "USEC_PER_SEC=1000000 NSEC_PER_SEC=1000000000 "
    // Limits
    "INT_MAX=0x7fffffff INT_MIN=-0x80000000 UINT_MAX=0xffffffff LLONG_MAX=0x7fffffffffffffff "
    "NULL=0 MAX_ERRNO=4095 TASK_COMM_LEN=16 ";

constexpr std::string_view kWith32Bits =
    " BITS_PER_LONG=32 LONG_MAX=0x7fffffff LONG_MIN=-0x80000000 ULONG_MAX=0xffffffff ";
constexpr std::string_view kWith64Bits =
    " BITS_PER_LONG=64 LONG_MAX=0x7fffffffffffffff LONG_MIN=0x8000000000000000 ULONG_MAX=-1 ";

// Reads a number as C writes it, which must end the text or be followed by a space.
std::optional<std::int64_t> parse_number(const char* text) {
  char* end = nullptr;
  const auto value = static_cast<std::int64_t>(std::strtoull(text, &end, 0));
  if (end == text || (*end != ' ' && *end != '\0')) return std::nullopt;
  return value;
}

std::optional<std::int64_t> look_up(std::string_view table, std::string_view name) {
  const std::string key = " " + std::string(name) + "=";
  const std::size_t found = table.find(key);
  if (found == std::string_view::npos) return std::nullopt;
  return parse_number(table.data() + found + key.size());
}

std::optional<std::int64_t> configured(target::Target& target, std::string_view option) {
  const std::string value = target.config(option);
  if (value == "y") return 1;
  return parse_number(value.c_str());
}

std::int64_t page_shift(target::Target& target) {
  for (const target::PageOption& page : target.architecture().kernel->larger_pages) {
    if (configured(target, page.option)) return page.shift;
  }
  return 12;
}

// Known only with the configuration, since KASAN doubles it, unless the hardware does its checks.
std::int64_t thread_size(target::Target& target) {
  const auto order = configured(target, "CONFIG_THREAD_SIZE_ORDER");
  const std::int64_t plain = order && *order >= 0 && *order < 16
                                 ? std::int64_t{1} << (page_shift(target) + *order)
                                 : target.architecture().kernel->stack_size;
  const bool is_doubled =
      configured(target, "CONFIG_KASAN") && !configured(target, "CONFIG_KASAN_HW_TAGS");
  return std::max(is_doubled ? 2 * plain : plain, std::int64_t{1} << page_shift(target));
}

// Each architecture numbers a thread's flags itself, until it takes up the generic numbers.
std::int64_t signal_pending_bit(target::Target& target) {
  if (configured(target, "CONFIG_HAVE_GENERIC_TIF_BITS")) return 1;
  return target.architecture().kernel->signal_pending_bit;
}

}  // namespace

std::optional<std::int64_t> macro_value(target::Target& target, std::string_view name) {
  if (name.find_first_of(" =") != std::string_view::npos) return std::nullopt;
  if (const auto value = look_up(kEverywhere, name)) return value;
  if (name.starts_with("CONFIG_")) return configured(target, name);
  if (name == "HZ") return configured(target, "CONFIG_HZ");
  if (name == "NR_CPUS") return configured(target, "CONFIG_NR_CPUS").value_or(1);
  if (name == "THREAD_SIZE") return thread_size(target);
  if (name == "TIF_SIGPENDING") return signal_pending_bit(target);
  if (name == "_TIF_SIGPENDING") return std::int64_t{1} << signal_pending_bit(target);
  if (name == "PAGE_MASK") return -(std::int64_t{1} << page_shift(target));
  if (name == "PAGE_SHIFT") return page_shift(target);
  if (name == "PAGE_SIZE") return std::int64_t{1} << page_shift(target);

  const target::Architecture& machine = target.architecture();
  if (const auto value = look_up(machine.kernel->constants, name)) return value;
  return look_up(machine.word_size == 4 ? kWith32Bits : kWith64Bits, name);
}

}  // namespace tapvm::probes
