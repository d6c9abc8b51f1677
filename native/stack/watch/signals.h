// The handling of signals that watch.c shares with guest/guest.c.
#ifndef RUNNER_SIGNALS_H
#define RUNNER_SIGNALS_H

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include "watch.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

static watch_sample sample_of(const ucontext_t *context) {
	watch_sample s = {.thread = syscall(SYS_gettid)};
#if defined(__x86_64__)
	static const int dwarf_order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
	for (size_t i = 0; i < COUNT(dwarf_order); i++)
		s.registers[i] = context->uc_mcontext.gregs[dwarf_order[i]];
	s.pc = context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	memcpy(s.registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
	s.registers[31] = context->uc_mcontext.sp;
	s.pc = context->uc_mcontext.pc;
#endif
	// On both architectures, register 0 holds the result of a system call.
	s.woken = (int64_t)s.registers[0] == -EINTR;
	return s;
}

static void set_handler(int signal, void (*handler)(int, siginfo_t *, void *), struct sigaction *previous) {
	struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
	sigfillset(&action.sa_mask);
	sigaction(signal, &action, previous);
}

#endif
