//go:build !linux && !darwin

package journal

import (
	"path/filepath"
	"strings"
)

func networkKind(dir string) (string, error) {
	if strings.HasPrefix(filepath.VolumeName(dir), `\\`) {
		return "SMB", nil
	}
	return "", nil
}
