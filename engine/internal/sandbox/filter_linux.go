package sandbox

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"sync"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/catena/catena/engine/internal/sandbox/jail"
)

// A filter is the seccomp program, and the calls that it hands to the warden.
type filter struct {
	program string
	calls   []jail.Call
}

var (
	// barred change mounts or namespaces, reach the user's keyring, or open much of the kernel.
	barred = []string{"mount", "umount2", "pivot_root", "chroot", "open_tree", "move_mount", "mount_setattr", "fsopen", "fsmount", "fspick",
		"setns", "open_by_handle_at", "keyctl", "add_key", "request_key", "bpf", "perf_event_open", "userfaultfd", "syslog"}
	// absent keep their arguments where a filter cannot see them. Programs know older calls to use instead.
	absent = []string{"clone3", "openat2", "io_uring_setup"}
)

func when(name string, conditions ...seccomp.Condition) seccomp.NameWithConditions {
	return seccomp.NameWithConditions{Name: name, Conditions: conditions}
}

func argument(index uint32, operation seccomp.Operation, value uint64) seccomp.Condition {
	return seccomp.Condition{Argument: index, Operation: operation, Value: value}
}

// barredUses mind that the kernel ignores the upper half of an int, while the filter compares it.
func barredUses() []seccomp.NameWithConditions {
	isUnix, isDatagram := argument(0, seccomp.Equal, unix.AF_UNIX), argument(1, seccomp.BitsSet, unix.SOCK_DGRAM)
	uses := []seccomp.NameWithConditions{
		when("clone", argument(0, seccomp.BitsSet, unix.CLONE_NEWUSER)),
		when("unshare", argument(0, seccomp.BitsSet, unix.CLONE_NEWUSER)),
		when("ioctl", argument(1, seccomp.Equal, unix.TIOCSTI)),
		when("ioctl", argument(1, seccomp.Equal, unix.TIOCLINUX)),
		when("ioctl", argument(1, seccomp.GreaterThan, math.MaxUint32), argument(1, seccomp.BitsNotSet, 1<<31)),
	}
	for _, name := range []string{"socket", "socketpair"} {
		// Later families, such as AF_VSOCK, ignore namespaces. A datagram reaches a path without connect.
		uses = append(uses, when(name, argument(0, seccomp.GreaterThan, unix.AF_NETLINK)), when(name, isUnix, isDatagram))
	}
	return uses
}

var theFilter = sync.OnceValues(func() (f filter, err error) {
	machine, err := arch.GetInfo("")
	if err != nil {
		return f, err
	}
	handOver := func(name string) bool {
		number, exists := machine.SyscallNames[name]
		if exists {
			f.calls = append(f.calls, jail.Call{Number: number, Name: name})
		}
		return exists
	}
	groups := []seccomp.SyscallGroup{
		{Action: seccomp.ActionErrno, Names: barred},
		{Action: seccomp.ActionErrno | seccomp.Action(unix.ENOSYS), Names: absent},
		{Action: seccomp.ActionUserNotify, Names: slices.DeleteFunc(slices.Clone(jail.HandedOver), func(name string) bool { return !handOver(name) })},
	}
	for _, name := range slices.Sorted(maps.Keys(jail.OpenFlags)) {
		if handOver(name) {
			changes := argument(jail.OpenFlags[name], seccomp.BitsSet, unix.O_WRONLY|unix.O_RDWR|unix.O_CREAT|unix.O_TRUNC)
			groups = append(groups, seccomp.SyscallGroup{Action: seccomp.ActionUserNotify, NamesWithCondtions: []seccomp.NameWithConditions{when(name, changes)}})
		}
	}
	for _, use := range barredUses() {
		groups = append(groups, seccomp.SyscallGroup{Action: seccomp.ActionErrno, NamesWithCondtions: []seccomp.NameWithConditions{use}})
	}
	f.program, err = assemble(machine, groups)
	return f, err
})

// assemble chains a program for each group. In one program for all, the library would take an argument that it
// has just tested for the call's number. It would also allow any call of another architecture, such as 32-bit x86.
func assemble(machine *arch.Info, groups []seccomp.SyscallGroup) (string, error) {
	const architectureAt = 4
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(machine.ID), SkipTrue: 1},
		bpf.RetConstant{Val: uint32(seccomp.ActionKillProcess)},
	}
	for _, group := range groups {
		policy := seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{group}}
		part, err := policy.Assemble()
		if err != nil {
			return "", err
		}
		program = append(program, part[:len(part)-1]...) // without its default, it runs on into the next
	}
	raw, err := bpf.Assemble(append(program, bpf.RetConstant{Val: uint32(seccomp.ActionAllow)}))
	if err != nil {
		return "", err
	}
	encoded, err := binary.Append(nil, binary.NativeEndian, raw)
	return string(encoded), err
}
