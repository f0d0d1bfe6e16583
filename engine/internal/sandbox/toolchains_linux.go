package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/engine/internal/sandbox/jail"
	"github.com/catena/catena/policies"
)

var (
	system = []string{"/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys",
		"/nix/store", "/run/current-system", "/gnu/store", "/snap", "/home/linuxbrew/.linuxbrew", "/var/lib/dpkg"}
	// toolchains are the parts of a home folder that hold installed programs and packages, and no logins.
	toolchains = []string{"go/bin", "sdk", ".cargo/bin", ".rustup", ".pyenv", ".nvm", ".volta", ".asdf", ".rbenv", ".sdkman/candidates",
		".bun/bin", ".deno/bin", ".m2/repository", ".local/bin", ".local/lib", ".local/share/uv/python", ".local/share/uv/tools",
		".local/share/mise", ".local/share/fnm", ".local/share/pnpm", ".local/share/pipx", ".local/pipx", ".local/share/virtualenvs",
		".virtualenvs", ".cache/pypoetry/virtualenvs", ".cache/ms-playwright", ".cache/node/corepack"}
	// ownPrograms are those that Catena looks up in PATH and runs unconfined. A project's virtual environment is often first there.
	ownPrograms        = []string{"git", "bash", "sh", "xdg-open"}
	toolchainVariables = []string{"GOROOT", "RUSTUP_HOME", "PYENV_ROOT", "NVM_DIR", "VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME"}
	// certificateVariables name what is public, although it is often named like a key.
	certificateVariables = []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"}
)

func (l *layout) addSystem() {
	for _, path := range system {
		l.expose(path)
	}
	for _, settings := range []string{"/etc", "/usr/local/etc"} {
		if real := l.expose(settings); real != "" {
			l.searched = append(l.searched, real)
		}
	}
}

// addToolchains trusts only Catena's own variables, since a command's may be a model's choice.
func (l *layout) addToolchains() {
	if l.user != "" {
		for _, path := range toolchains {
			l.exposeTool(filepath.Join(l.user, path))
		}
	}
	for _, name := range toolchainVariables {
		l.exposeTool(os.Getenv(name))
	}
	for _, name := range certificateVariables {
		l.expose(os.Getenv(name))
	}
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(folder) {
			continue // Go's os/exec runs nothing from there
		}
		if folder = filepath.Clean(folder); !l.shows(folder) && l.holder(folder).Kind != jail.Link {
			l.addPrograms(folder)
		}
		if l.isWritable(folder) || l.holder(folder).Kind == jail.Link && l.isWritable(resolved(folder)) {
			for _, program := range ownPrograms {
				l.protect(filepath.Join(folder, program))
			}
		}
	}
	cargo := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(l.user, ".cargo"))
	l.lend(filepath.Join(cargo, "registry"), ".cargo/registry")
	l.lend(filepath.Join(cargo, "git"), ".cargo/git")
	if len(l.spec.Hosts) == 0 {
		l.lend(l.goModules(), "go/pkg/mod")
	} else { // a module may have to be added, so the user's cache serves as the first proxy
		l.lend(filepath.Join(l.goModules(), "cache", "download"), goDownloads)
	}
}

const goDownloads = "go/installed"

func (l *layout) goModules() string {
	goPath, _, _ := strings.Cut(l.goSetting("GOPATH"), ":")
	return cmp.Or(l.goSetting("GOMODCACHE"), filepath.Join(cmp.Or(goPath, filepath.Join(l.user, "go")), "pkg", "mod"))
}

// goSetting also finds what `go env -w` has stored.
func (l *layout) goSetting(name string) string {
	if value := os.Getenv(name); value != "" {
		return value
	}
	folder, _ := os.UserConfigDir()
	return goSettingIn(filepath.Join(folder, "go", "env"), name)
}

// defaultGoProxy is the toolchain's own, which distributions change. Asking go itself would run it unconfined.
func defaultGoProxy() string {
	root := os.Getenv("GOROOT")
	if program, err := exec.LookPath("go"); err == nil && root == "" {
		root = filepath.Dir(filepath.Dir(resolved(program)))
	}
	if !filepath.IsAbs(root) {
		return "direct"
	}
	return cmp.Or(goSettingIn(filepath.Join(root, "go.env"), "GOPROXY"), "direct")
}

func goSettingIn(file, name string) string {
	stored, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut("\n"+string(stored), "\n"+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// addPrograms adds a folder of PATH, with what its programs are likely to load.
func (l *layout) addPrograms(folder string) {
	prefix, base := filepath.Dir(folder), filepath.Base(folder)
	exists := func(name string) bool {
		_, err := os.Lstat(filepath.Join(prefix, name))
		return err == nil
	}
	if real := l.exposeTool(folder); real != "" {
		l.programs = append(l.programs, real)
	}
	switch rest, inOpt := strings.CutPrefix(folder, "/opt/"); {
	case inOpt:
		product, _, _ := strings.Cut(rest, "/")
		l.exposeTool("/opt/" + product)
	case base == ".bin" && filepath.Base(prefix) == "node_modules",
		base == "bin" && slices.ContainsFunc([]string{"pyvenv.cfg", "conda-meta", "pkg/tool"}, exists):
		l.exposeTool(prefix)
	case base == "bin" && prefix != l.user:
		for _, sibling := range []string{"lib", "lib64", "libexec", "include"} {
			l.exposeTool(filepath.Join(prefix, sibling))
		}
	}
}

// exposeTool leaves out a folder that is more than a toolchain, or that a command could have made lead elsewhere.
func (l *layout) exposeTool(path string) string {
	if _, err := os.Stat(path); err != nil || l.shows(path) {
		return ""
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil || !l.isTool(path, real) {
		return ""
	}
	return l.expose(path)
}

func (l *layout) isTool(path, real string) bool {
	holds := func(folder string) bool { return jail.Within(real, folder) }
	return (path == real || !l.mayBePlanted(path)) && !slices.ContainsFunc([]string{l.user, l.spec.Project, l.spec.Home, "/tmp"}, holds) &&
		!jail.Within(l.spec.Home, real) && !policies.NamedLikeSecret(real+"/x")
}

// lend shows installed packages at their usual place in the command's home folder.
func (l *layout) lend(path, usual string) {
	place := filepath.Join(l.home, usual)
	if real, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(real) && l.isTool(path, real) && !l.rules.denies(real) && l.holder(place).Kind == jail.Scratch {
		l.mount(jail.ReadOnly, place, real)
	}
}
