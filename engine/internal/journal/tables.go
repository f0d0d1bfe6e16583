package journal

// The tables' names are part of the format. Spelt out, they also spare each start gorm's pluralising.

func (Session) TableName() string       { return "sessions" }
func (activeSession) TableName() string { return "active_sessions" }
func (Run) TableName() string           { return "runs" }
func (entry) TableName() string         { return "entries" }
func (blob) TableName() string          { return "blobs" }
func (blobUse) TableName() string       { return "blob_uses" }
func (Approval) TableName() string      { return "approvals" }
func (SavedRule) TableName() string     { return "saved_rules" }
