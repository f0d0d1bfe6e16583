package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/catena/catena/engine/internal/sandbox/jail"
	"github.com/catena/catena/engine/internal/sandbox/launcher"
)

var check = sync.OnceValue(func() error {
	if err := whatIsMissing(); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
})

func whatIsMissing() error {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return fmt.Errorf("it needs amd64 or arm64, and this machine is %s", runtime.GOARCH)
	}
	const withTruncate = 3
	if version, err := ll.LandlockGetABIVersion(); err != nil {
		return errors.New("the kernel offers no Landlock; use Linux 6.2 or later, with landlock in the boot option lsm=")
	} else if version < withTruncate {
		return fmt.Errorf("the kernel has version %d of Landlock, and %d is needed; use Linux 6.2 or later", version, withTruncate)
	}
	output, err := tryCommand()
	if err == nil {
		return nil
	}
	_, reason, _ := strings.Cut(strings.TrimSpace(output), "did not run: ")
	reason = cmp.Or(reason, strings.TrimSpace(output), err.Error())
	return errors.New(reason + remedy(reason, kernelSetting))
}

// tryCommand confines a command that needs each part of the sandbox to succeed.
func tryCommand() (output string, err error) {
	folder, err := os.MkdirTemp("", "catena-check-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(folder)
	spec := Spec{Project: filepath.Join(folder, "project"), Home: filepath.Join(folder, "home"), Temp: filepath.Join(folder, "temp")}
	if err := os.Mkdir(spec.Project, 0o700); err != nil {
		return "", err
	}
	run, err := wrap(spec, "", []string{"/bin/sh", "-c", "echo >allowed && ! (echo >.catena) 2>/dev/null"}, nil)
	if err != nil {
		return "", err
	}
	cmd := exec.Command(run.Argv[0], run.Argv[1:]...)
	cmd.Dir, cmd.Env = spec.Project, run.Env
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

func kernelSetting(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
	return strings.TrimSpace(string(value))
}

func remedy(reason string, setting func(name string) string) string {
	switch {
	case strings.HasPrefix(reason, "seccomp"):
		return "; the kernel must have seccomp filters, and no other program may be supervising Catena's system calls"
	case !strings.HasPrefix(reason, launcher.NoNamespaces) && !strings.HasPrefix(reason, jail.NoMounts):
		return ""
	case setting("user.max_user_namespaces") == "0":
		return "; allow user namespaces with: sudo sysctl user.max_user_namespaces=15000"
	case setting("kernel.unprivileged_userns_clone") == "0":
		return "; allow user namespaces with: sudo sysctl kernel.unprivileged_userns_clone=1"
	case setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
		program, _ := os.Executable()
		return fmt.Sprintf("; AppArmor restricts user namespaces: write `abi <abi/4.0>, profile catena %q flags=(unconfined) { userns, }` "+
			"to /etc/apparmor.d/catena, and run: sudo apparmor_parser -r /etc/apparmor.d/catena", program)
	}
	return "; a container must allow user namespaces and a new /proc (for Docker, --security-opt with each of " +
		"seccomp=unconfined, apparmor=unconfined and systempaths=unconfined), and one sandbox cannot hold another"
}
