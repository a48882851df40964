package store

// InLine is how many writes wait for the writer.
func (db *DB) InLine() int { return len(db.writer.requests) }

// Readers is how many connections that read are open on SQLite.
func (db *DB) Readers() int { return db.engine.(*sqliteEngine).readers.pool.Stats().OpenConnections }

// SetFormat marks the database as a release with that many migrations would.
func (db *DB) SetFormat(format int) error {
	return db.Write(func(tx *Tx) error { return db.engine.upgrade(tx, "DELETE FROM passes", format) })
}
