package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/catena/catena/engine/internal/sandbox/jail"
	"github.com/catena/catena/engine/redact"
)

// placeVariables tell tools where to write. Without them the tools use the sandbox's own folders.
var placeVariables = strings.Fields(`HOME TMPDIR TMP TEMP XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR
	GOCACHE GOMODCACHE GOPATH GOTMPDIR GOENV GOLANGCI_LINT_CACHE CARGO_HOME CARGO_TARGET_DIR CCACHE_DIR SCCACHE_DIR GRADLE_USER_HOME
	NPM_CONFIG_CACHE YARN_CACHE_FOLDER PIP_CACHE_DIR UV_CACHE_DIR PYTHONPYCACHEPREFIX
	CATENA_HOME GIT_CONFIG_GLOBAL SSH_AUTH_SOCK DBUS_SESSION_BUS_ADDRESS`)

var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

// environment gives a command's variables. Of two with one name the later counts.
func (l *layout) environment(env []string) []string {
	values := map[string]string{"HOME": l.home, "TMPDIR": "/tmp"}
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); l.inherits(name, value) {
			values[name] = value
		}
	}
	values["CATENA_SANDBOX"] = "1"
	if rustup := filepath.Join(l.user, ".rustup"); l.shows(rustup) {
		values["RUSTUP_HOME"] = cmp.Or(values["RUSTUP_HOME"], rustup)
	}
	for _, name := range []string{"GOFLAGS", "GOPROXY", "GOPRIVATE", "GONOSUMDB", "GOTOOLCHAIN"} {
		if value := l.goSetting(name); values[name] == "" && value != "" && l.inherits(name, value) {
			values[name] = value
		}
	}
	if len(l.spec.Hosts) > 0 {
		for _, name := range proxyVariables {
			value := "http://127.0.0.1:" + strconv.Itoa(jail.ProxyPort)
			if name == "NO_PROXY" {
				value = "localhost,127.0.0.1,::1"
			}
			values[name], values[strings.ToLower(name)] = value, value
		}
		values["NODE_USE_ENV_PROXY"] = "1"
		if m, lent := l.mounts[filepath.Join(l.home, goDownloads)]; lent {
			values["GOPROXY"] = "file://" + m.Path + "," + cmp.Or(values["GOPROXY"], defaultGoProxy())
		}
	}
	var kept []string
	for name, value := range values {
		kept = append(kept, name+"="+value)
	}
	slices.Sort(kept)
	return kept
}

func (l *layout) inherits(name, value string) bool {
	switch upper := strings.ToUpper(name); {
	case slices.Contains(proxyVariables, upper):
		return false
	case slices.Contains(placeVariables, upper):
		return l.isWritable(value)
	}
	return slices.Contains(l.spec.Keep, name) || !redact.IsSecretName(name) && len(redact.InVariable(name, value)) == 0
}

// proxySettings name the proxy that the machine itself must use.
func proxySettings() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return !slices.Contains(proxyVariables, strings.ToUpper(name))
	})
}
