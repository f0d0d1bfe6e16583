package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"testing"
)

// A sample that is remade agrees with the code that made it, and proves nothing about upgrades.
func TestTheSamplesAreAsTheirReleaseWroteThem(t *testing.T) {
	for folder, want := range map[string]string{
		"testdata/home-v1":                                       "d22571ab486badc2",
		"testdata/home-v1-work":                                  "9c32f658199cbfe3",
		"../../frontends/temporal/testdata/histories/v1":         "3d72ba88579325da",
		"../../frontends/temporal/testdata/histories/v1-parcels": "ffef289372a2c9dc",
		"testdata/home-v3-work":                                  "5c02ae1a76ff0559",
		"testdata/home-v2-work":                                  "7a366afc006fba95",
		"../../frontends/temporal/testdata/histories/v2":         "6296391e5b604f8c",
	} {
		samples, digest := os.DirFS(folder), sha256.New()
		err := fs.WalkDir(samples, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(samples, path)
			fmt.Fprintf(digest, "%s %x\n", path, sha256.Sum256(data))
			return err
		})
		if got := fmt.Sprintf("%.8x", digest.Sum(nil)); err != nil || got != want {
			t.Errorf("%s has the digest %s, want %s (%v): restore it, and put new samples in a folder of their own", folder, got, want, err)
		}
	}
}

func TestAHomeOfFormatVersion1StillOpens(t *testing.T) {
	s := newEmptySandbox(t)
	if err := os.CopyFS(s.Home, os.DirFS("testdata/home-v1")); err != nil {
		t.Fatal(err)
	}
	id := s.ids("sessions", "list", "--all")[0]
	s.run("", "sessions", "export", id).expect(t, 0, "Write a greeting", "+hello", "I wrote **hello.txt**.", "Compact context", "A greeting was written.")
	s.run("", "approvals", "list").expect(t, 0, "mkdir waiting")
	s.run("", "policy", "rules", "list", "--all").expect(t, 0, "mkdir saved")
	s.run("", "config", "get", "default-model").expect(t, 0, "mock/mock-model")
	s.run("", "runs", "list", "--all").expect(t, 0, "waiting")
	for _, run := range s.ids("runs", "list", "--all") {
		s.mustRun("runs", "show", run) // replays it from its stored chain
	}
}
