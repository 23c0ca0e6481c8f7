//! The allow-lists, by purpose.

/// The calls of every architecture, then the older ones that only x86-64 has.
macro_rules! calls {
    ($($call:ident)* $(; x86_64: $($old:ident)*)?) => {
        &[$(libc::$call,)* $($(#[cfg(target_arch = "x86_64")] libc::$old,)*)?]
    };
}

/// Memory, threads, time, signals, and descriptors that are already open.
pub(super) const RUNTIME: &[i64] = calls! {
    SYS_brk SYS_mmap SYS_munmap SYS_mremap SYS_mprotect SYS_madvise SYS_futex
    SYS_set_robust_list SYS_rseq SYS_set_tid_address SYS_sched_yield SYS_sched_getaffinity
    SYS_getcpu SYS_exit SYS_exit_group SYS_restart_syscall SYS_clock_gettime SYS_clock_getres
    SYS_clock_nanosleep SYS_nanosleep SYS_gettimeofday SYS_getrandom SYS_rt_sigaction
    SYS_rt_sigprocmask SYS_rt_sigreturn SYS_sigaltstack SYS_getpid SYS_gettid SYS_getuid
    SYS_geteuid SYS_getgid SYS_getegid SYS_uname SYS_sysinfo SYS_read SYS_readv SYS_pread64
    SYS_write SYS_writev SYS_close SYS_lseek SYS_fstat SYS_fcntl SYS_dup SYS_dup3 SYS_pipe2
    SYS_ppoll SYS_epoll_create1 SYS_epoll_ctl SYS_epoll_pwait SYS_eventfd2 SYS_sendto
    SYS_recvfrom SYS_sendmsg SYS_recvmsg SYS_shutdown SYS_getsockopt SYS_getsockname
    SYS_getpeername;
    x86_64:
    SYS_poll SYS_epoll_wait SYS_time
};

/// All that a tight box may do without a look at the arguments: it has memory, and its three pipes.
pub(super) const TIGHT: &[i64] = calls! {
    SYS_read SYS_write SYS_close SYS_brk SYS_munmap SYS_mremap SYS_getrandom SYS_exit_group
};

/// Asking about a file, which neither opens nor changes it.
pub(super) const METADATA: &[i64] = calls! {
    SYS_newfstatat SYS_statx SYS_statfs SYS_fstatfs SYS_faccessat SYS_faccessat2 SYS_readlinkat
    SYS_getcwd;
    x86_64:
    SYS_stat SYS_lstat SYS_access SYS_readlink
};

/// Opening, writing, moving and removing files and folders.
pub(super) const FILES: &[i64] = calls! {
    SYS_openat SYS_getdents64 SYS_pwrite64 SYS_fsync SYS_fdatasync SYS_ftruncate SYS_flock
    SYS_mkdirat SYS_unlinkat SYS_renameat SYS_renameat2 SYS_umask;
    x86_64:
    SYS_open SYS_mkdir SYS_rmdir SYS_unlink SYS_rename
};

/// Reaching an address.
pub(super) const CLIENT: &[i64] = calls! {
    SYS_connect SYS_setsockopt SYS_sendmmsg
};

/// Being reached, which in a box means by the same box.
pub(super) const SERVER: &[i64] = calls! {
    SYS_bind SYS_listen SYS_accept SYS_accept4 SYS_recvmmsg
};

/// What shells, interpreters and ordinary tools need beyond the above.
pub(super) const PROGRAMS: &[i64] = calls! {
    SYS_execve SYS_execveat SYS_wait4 SYS_waitid SYS_kill SYS_tkill SYS_tgkill SYS_pidfd_open
    SYS_pidfd_send_signal SYS_getppid SYS_getpgid SYS_setpgid SYS_getsid SYS_setsid
    SYS_getgroups SYS_getresuid SYS_getresgid SYS_setuid SYS_setgid SYS_setreuid SYS_setregid
    SYS_setresuid SYS_setresgid SYS_capget SYS_prctl SYS_getrusage SYS_times
    SYS_getpriority SYS_setpriority SYS_sched_setaffinity SYS_sched_getparam
    SYS_sched_getscheduler SYS_sched_get_priority_max SYS_sched_get_priority_min SYS_membarrier
    SYS_msync SYS_mincore SYS_mlock SYS_munlock SYS_rt_sigpending SYS_rt_sigsuspend
    SYS_rt_sigtimedwait SYS_rt_sigqueueinfo SYS_signalfd4 SYS_getitimer SYS_setitimer
    SYS_timer_create SYS_timer_settime SYS_timer_gettime SYS_timer_getoverrun SYS_timer_delete
    SYS_timerfd_create SYS_timerfd_settime SYS_timerfd_gettime SYS_pselect6 SYS_epoll_pwait2
    SYS_close_range SYS_preadv SYS_pwritev SYS_preadv2 SYS_pwritev2 SYS_copy_file_range
    SYS_fallocate SYS_truncate SYS_chdir SYS_fchdir SYS_fchmodat SYS_fchownat SYS_linkat
    SYS_symlinkat SYS_mknodat SYS_utimensat SYS_getxattr SYS_lgetxattr SYS_fgetxattr
    SYS_listxattr SYS_llistxattr SYS_flistxattr SYS_setxattr SYS_lsetxattr SYS_fsetxattr
    SYS_removexattr SYS_lremovexattr SYS_fremovexattr SYS_fchmod SYS_fchown;
    x86_64:
    SYS_arch_prctl SYS_fork SYS_vfork SYS_getpgrp SYS_getrlimit SYS_setrlimit SYS_alarm
    SYS_pause SYS_select SYS_pipe SYS_dup2 SYS_eventfd SYS_epoll_create SYS_sendfile
    SYS_fadvise64 SYS_creat SYS_getdents SYS_chmod SYS_chown SYS_lchown SYS_link SYS_symlink
    SYS_mknod SYS_utime SYS_utimes
};
