// Package nobody keeps tests from the files of whoever runs them.
package nobody

import (
	"os"
	"path/filepath"
)

// Become gives the process a home folder that holds no skills, commands or git settings. It is for a TestMain.
func Become() {
	for _, name := range []string{"HOME", "USERPROFILE"} {
		_ = os.Setenv(name, filepath.Join(os.DevNull, "home"))
	}
	for _, name := range []string{"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"} {
		_ = os.Unsetenv(name)
	}
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
}
