package session

import "github.com/catena/catena/engine/internal/effects"

// The values of [SelectPermissions].
const (
	AskPermissions     = "ask"
	EditsPermissions   = "edits"
	AutoPermissions    = "auto"
	SandboxPermissions = "sandbox"
)

func permissionsOption() option {
	return option{
		id: SelectPermissions, name: "Permissions", since: nextToolCall,
		flagged: func(opts Options) bool { return opts.permissions() != AskPermissions },
		offer:   offerPermissions,
		apply: func(opts *Options, value string) {
			opts.Edits, opts.Auto, opts.Sandbox = value == EditsPermissions, value == AutoPermissions, value == SandboxPermissions
		},
		entails: func(s *Session, value string) (map[string]string, error) {
			if value != SandboxPermissions {
				return map[string]string{sandboxedKey: ""}, nil
			}
			return map[string]string{sandboxedKey: "yes"}, effects.CheckSandbox(s.opts.Dir)
		},
	}
}

func (o Options) permissions() string {
	switch {
	case o.Sandbox:
		return SandboxPermissions
	case o.Auto:
		return AutoPermissions
	case o.Edits:
		return EditsPermissions
	}
	return AskPermissions
}

func offerPermissions(_ *Session, now situation) (value string, _ []Choice) {
	return now.opts.permissions(), []Choice{
		{AskPermissions, "Ask", "Ask where the policy says to"},
		{EditsPermissions, "Allow edits", "Edit the project without asking, and ask about the rest"},
		{AutoPermissions, "Auto (YOLO)", "Approve tool calls; deny rules still hold"},
		{SandboxPermissions, "Sandbox", "Edit the project and run confined commands without asking"},
	}
}

// allowEdits acts on the answer to an edit's question. Permissions that were changed while it was open stay.
func (s *Session) allowEdits(started Options) error {
	if s.withMode(started).permissions() != AskPermissions {
		return nil
	}
	if err := s.choose(map[string]string{SelectPermissions: EditsPermissions}); err != nil {
		return err
	}
	s.changed()
	return nil
}
