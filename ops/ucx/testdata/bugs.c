// Loaded ahead of libc, this plants a bug under a real UCX.
#define _GNU_SOURCE
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#ifdef LOSE_WAKE_UPS
// Shared memory wakes its peer by one byte on a local socket.
ssize_t sendto(int fd, const void *data, size_t length, int flags, const struct sockaddr *to, socklen_t to_length) {
	if (length == 1 && to && to->sa_family == AF_UNIX)
		return 1;
	return syscall(SYS_sendto, fd, data, length, flags, to, to_length);
}
#endif

#ifdef FAIL_READS
ssize_t process_vm_readv(pid_t pid, const struct iovec *local, unsigned long locals,
		const struct iovec *remote, unsigned long remotes, unsigned long flags) {
	errno = EFAULT;
	return -1;
}
#endif
