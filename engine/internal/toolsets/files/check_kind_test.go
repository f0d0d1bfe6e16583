package files

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestStrayBytesDoNotMakeSourceCodeBinary(t *testing.T) {
	noise := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for sample, want := range map[string]pathKind{
		"#!/bin/sh\nrun\n# \x00\xff\xfe\n":               textPath,
		"#!/bin/sh\nrun\nexit\n" + string(noise):         textPath,
		"run() # \x00\xff\xfe\n":                         textPath,
		string(noise):                                    binaryPath,
		"\x7fELF" + strings.Repeat("\x00\x00a", 99):      binaryPath,
		"%PDF-1.4\n%\xe2\xe3\n1 0 obj << /Type /Page >>": binaryPath,
	} {
		if got := kindOf([]byte(sample)); got != want {
			t.Errorf("%.40q is %s", sample, got)
		}
	}
}
