package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

var auditArchitectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// openSystemCallFilter returns a pipe that holds the filter, as bubblewrap reads it.
func openSystemCallFilter() (*os.File, error) {
	architecture, known := auditArchitectures[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("there is no sandbox for %s processors", runtime.GOARCH)
	}
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writeEnd.Close()
	if err := binary.Write(writeEnd, binary.NativeEndian, systemCallFilter(architecture)); err != nil {
		readEnd.Close()
		return nil, err
	}
	return readEnd, nil
}

// systemCallFilter closes the ways out that mounts and namespaces leave open. A read-only mount does not keep a
// process from the sockets on it, such as Docker's or the SSH agent's, so it gets no socket that could reach one.
func systemCallFilter(architecture uint32) []unix.SockFilter {
	const number, arch, firstArgument, secondArgument = 0, 4, 16, 24 // in struct seccomp_data
	const x32Calls, socketTypeMask = 0x40000000, 0xf
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipIf := func(value uint32, count uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: count}
	}
	skipUnless := func(value uint32, count uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jf: count}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	deny := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	return []unix.SockFilter{
		// The calls have other numbers in the other instruction sets of a processor.
		load(arch), skipIf(architecture, 1), deny,
		load(number), {Code: unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K, K: x32Calls, Jf: 1}, deny,

		// io_uring makes sockets out of the filter's sight, and the kernel's keyrings hold credentials.
		skipUnless(unix.SYS_IO_URING_SETUP, 1), deny,
		skipUnless(unix.SYS_KEYCTL, 1), deny,
		skipUnless(unix.SYS_ADD_KEY, 1), deny,
		skipUnless(unix.SYS_REQUEST_KEY, 1), deny,

		// These families end at the process's own network.
		skipUnless(unix.SYS_SOCKET, 6), load(firstArgument),
		skipIf(unix.AF_INET, 3), skipIf(unix.AF_INET6, 2), skipIf(unix.AF_NETLINK, 1), deny, allow,

		// A pair of datagram sockets could send to any other.
		skipUnless(unix.SYS_SOCKETPAIR, 5), load(secondArgument),
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: socketTypeMask},
		skipIf(unix.SOCK_STREAM, 2), skipIf(unix.SOCK_SEQPACKET, 1), deny,

		allow,
	}
}
