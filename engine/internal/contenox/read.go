// Package contenox copies settings, backends and MCP servers from Contenox's database.
package contenox

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"github.com/catena/catena/engine/internal/dbcopy"
	_ "github.com/catena/catena/engine/internal/journal" // links the SQLite driver that suits the build
)

// A row is read by its columns' names, since they differ between Contenox's versions. NULL is "".
type row map[string]string

// A Database is what matters of a local.db.
type Database struct {
	kv, backends, models, servers, services []row
	sessions                                int
}

// Read reads a copy of the database, so the original and its log stay as they are.
func Read(path string) (*Database, error) {
	var d Database
	err := dbcopy.With(path, func(copied string) error {
		driver := "sqlite3"
		if slices.Contains(sql.Drivers(), "sqlite") { // a build without cgo
			driver = "sqlite"
		}
		db, err := sql.Open(driver, copied)
		if err != nil {
			return err
		}
		return errors.Join(d.read(db), db.Close())
	})
	return &d, err
}

func (d *Database) read(db *sql.DB) error {
	tables, err := query(db, "SELECT name FROM sqlite_master WHERE type = 'table'")
	if err != nil {
		return err
	}
	has := func(table string) bool {
		return slices.ContainsFunc(tables, func(r row) bool { return r["name"] == table })
	}
	if !has("kv") && !has("llm_backends") {
		return errors.New("it does not have Contenox's tables")
	}
	for _, part := range []struct {
		rows          *[]row
		table, clause string
	}{
		{&d.kv, "kv", "WHERE key LIKE 'cli.%' OR key LIKE 'cloud-provider:%' ORDER BY key, workspace_id"},
		{&d.backends, "llm_backends", "ORDER BY name"},
		{&d.models, "ollama_models", "ORDER BY model"},
		{&d.servers, "mcp_servers", "ORDER BY name"},
		{&d.services, "remote_tools", "ORDER BY name"},
	} {
		if !has(part.table) {
			continue
		}
		if *part.rows, err = query(db, "SELECT * FROM "+part.table+" "+part.clause); err != nil {
			return fmt.Errorf("table %s: %w", part.table, err)
		}
	}
	if !has("message_indices") {
		return nil
	}
	return db.QueryRow("SELECT count(*) FROM message_indices").Scan(&d.sessions)
}

func query(db *sql.DB, text string) (all []row, err error) {
	rows, err := db.Query(text)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]any, len(columns))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		r := row{}
		for i, column := range columns {
			r[column] = cells[i].(*sql.NullString).String
		}
		all = append(all, r)
	}
	return all, rows.Err()
}
