package config

// A Hook runs a command or a chain at some moment of a session.
type Hook struct {
	On      string `json:"on"`
	Match   string `json:"match,omitempty"`
	Command string `json:"command,omitempty"`
	Chain   string `json:"chain,omitempty"`
	Timeout string `json:"timeout,omitempty"`
}
