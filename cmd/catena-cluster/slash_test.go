//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASlashCommandIsNotSentAsText(t *testing.T) {
	t.Parallel()
	c := newUser(t)
	c.env = append(c.env, "TEMPORAL_ADDRESS="+freeAddress())
	c.check(os.Mkdir(filepath.Join(c.root, "home", "commands"), 0o700))
	c.write("../home/commands/job.md", "Do $1")
	c.check(os.Mkdir(filepath.Join(c.root, "home", "chains"), 0o700))
	c.write("../home/chains/echo.json", echoing)
	c.want(2, "//job", "run", "/job now")
	c.want(2, "--chain echo", "run", "/echo now")
}
