//go:build cgo

package journal

import (
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
)

func dialector(uri string) gorm.Dialector {
	return sqlite.Open(uri + "?_synchronous=NORMAL&_busy_timeout=30000&_txlock=immediate&_secure_delete=on")
}
