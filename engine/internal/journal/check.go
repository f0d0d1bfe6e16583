package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/catena/catena/engine/internal/dbcopy"
)

// Check returns what would stop [Open] or a write, and apart from that any
// damage further inside. It changes nothing, and there need be no database yet.
func Check(home string) (unusable, damage error) {
	path := filepath.Join(home, "local.db")
	err := errors.Join(checkWritable(home), checkWritable(path))
	if _, statErr := os.Stat(path); err == nil && statErr == nil {
		err = dbcopy.With(path, func(copied string) error {
			j := &Journal{home: filepath.Dir(copied), path: copied}
			if err := j.open(); err != nil {
				return err
			}
			damage = j.checkPages()
			return j.Close()
		})
	}
	if errors.Is(err, dbcopy.ErrBusy) {
		return nil, nil // it is being written, so it works
	}
	named := &Journal{path: path}
	return named.failed("open", err), named.failed("read", damage)
}

func (j *Journal) checkPages() error {
	var verdict string
	if err := j.db.Raw("PRAGMA quick_check(1)").Row().Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	// The verdict's first line is only a heading.
	return fmt.Errorf("the database is malformed (%s)", verdict[strings.LastIndexByte(verdict, '\n')+1:])
}

// checkWritable asks about a path or, if that is not there, the folder that it would be made in.
func checkWritable(path string) error {
	err := access(path)
	if errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		return checkWritable(filepath.Dir(path))
	}
	return err
}
