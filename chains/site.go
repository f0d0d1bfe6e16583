package chains

// A site is the string in a file that a template or an expression comes from.
// Compiling one leaves here what it reads and what is wrong with it.
type site struct {
	pointer string
	chainID string
	// instruction is set for a system_instruction, where {{now}} is the date.
	instruction bool

	needs    Needs
	required []string    // run variables read with no fallback
	reads    []reference // names that a template reads from its data
	tasks    []reference // names read from "tasks"
	edges    []reference
	problems []problem
}

// A reference is a name, and its offset in the string.
type reference struct {
	name   string
	offset int
}

type problem struct {
	offset        int
	message, hint string
	warning       bool
	// word and candidates ask for a "did you mean" ahead of the hint.
	word       string
	candidates []string
}

func (s *site) report(p problem) { s.problems = append(s.problems, p) }
