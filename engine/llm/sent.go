package llm

// A Sent is one try of a [Request], as it went to the provider's server. It has no headers, and so no key.
type Sent struct {
	Model string `json:"model"` // "provider/model"
	Path  string `json:"path"`
	// Body is JSON, in the provider's protocol.
	Body string `json:"body"`
	// Error says why the try gave no reply.
	Error string `json:"error,omitempty"`
}
