//go:build !cgo

package journal

import (
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	_ "modernc.org/sqlite" // registers the driver "sqlite"
)

func dialector(uri string) gorm.Dialector {
	dsn := uri + "?_pragma=busy_timeout(30000)&_pragma=synchronous(NORMAL)&_pragma=secure_delete(1)&_txlock=immediate"
	return sqlite.New(sqlite.Config{DriverName: "sqlite", DSN: dsn})
}
