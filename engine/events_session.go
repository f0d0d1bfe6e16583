package engine

// Commanded holds a slash command that started no run. What it had to say follows as [Printed].
type Commanded struct {
	Place
	Text string `json:"text"`
}

// Cleared empties the model's history. The transcript stays.
type Cleared struct{ Place }

// Rewound puts the model's history back as it was before an earlier turn. The transcript stays.
type Rewound struct {
	Place
	// Before is the run of the oldest turn that is taken back, and Turns counts it and those after it.
	Before string `json:"before"`
	Turns  int    `json:"turns"`
}

// PromptRefused takes the run's prompt back out of the conversation.
type PromptRefused struct{ Place }

// CompactionStarted opens a compaction. The steps of its chain lie inside its address.
type CompactionStarted struct{ Place }

// Compacted closes a compaction. If it is done, Text replaces the first Dropped messages.
type Compacted struct {
	Place
	Outcome Outcome `json:"outcome"`
	Error   string  `json:"error,omitempty"`
	Text    string  `json:"text,omitempty"`
	Dropped int     `json:"dropped,omitempty"`
	// Keep says that it was the session's conversation that was compacted.
	Keep bool `json:"keep,omitempty"`
}

// CallRemarked holds what hooks said about a call that has ended.
type CallRemarked struct {
	Place
	CallID string `json:"call_id,omitempty"`
	Text   string `json:"text"`
	Keep   bool   `json:"keep,omitempty"`
}

// TasksUpdated holds the agent's whole task list.
type TasksUpdated struct {
	Place
	Tasks []Todo `json:"tasks"`
}

// A Todo is an entry of the agent's task list. Status is "pending", "in_progress" or "completed".
type Todo struct {
	Content string `json:"content"`
	Status  string `json:"status"`
}

// Type implements [Event].
func (Commanded) Type() string { return "commanded" }

// Type implements [Event].
func (Cleared) Type() string { return "cleared" }

// Type implements [Event].
func (Rewound) Type() string { return "rewound" }

// Type implements [Event].
func (PromptRefused) Type() string { return "prompt_refused" }

// Type implements [Event].
func (CompactionStarted) Type() string { return "compaction_started" }

// Type implements [Event].
func (Compacted) Type() string { return "compacted" }

// Type implements [Event].
func (CallRemarked) Type() string { return "call_remarked" }

// Type implements [Event].
func (TasksUpdated) Type() string { return "tasks_updated" }
