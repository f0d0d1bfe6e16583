package chains

// A site is the string in a file that a template or an expression comes from.
// Compiling one leaves here what it reads and what is wrong with it.
type site struct {
	pointer string
	chainID string
	// chainVars knows the variables that the chain declares. Nil is none.
	chainVars *body
	// instruction is set for a system_instruction, where {{now}} is the date.
	instruction bool
	isExpr      bool
	// One of these is what the string was compiled to.
	expr     *Expr
	template *Template

	needs      Needs
	readsNotes bool
	required   []string  // run variables read with no fallback
	reads      []*access // names read from the top of the scope
	tasks      []*access // names read from "tasks"
	vars       []*access // names read from "vars"
	macroVars  []string  // the chain's variables that its macros read
	// itemReads are the reads inside predicates, as in map(tasks.a, .b), of the items of what "tasks" holds.
	itemReads []*access
	edges     []reference
	keys      objectKeys // of the object that an expression gives
	problems  []problem
}

// A reference is a name, and its offset in the string.
type reference struct {
	name   string
	offset int
}

// An access is a read of a name, and of the fields within it, as in tasks.a.b[0].
type access struct {
	reference
	fields []reference // a list's item has no name
	// needed says that the read fails, and does not merely give nothing, if the name has no value.
	needed bool
}

// objectKeys are the keys of an object that an expression spells out.
type objectKeys struct {
	known []reference
	open  bool // there may be others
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
