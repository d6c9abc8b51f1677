// Loaded ahead of libc, this never returns from a large send, which UCX makes on a manager's thread.
#define _GNU_SOURCE
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((noinline)) static void stall(size_t length) {
	while (length > 2000)
		pause();
}

ssize_t send(int fd, const void *data, size_t length, int flags) {
	stall(length);
	return sendto(fd, data, length, flags, NULL, 0);
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
	for (size_t i = 0; i < message->msg_iovlen; i++)
		stall(message->msg_iov[i].iov_len);
	return syscall(SYS_sendmsg, fd, message, flags);
}
