package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// node reads the syntax that is neither a simple command nor a list of them.
func (w *walker) node(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		w.stmt(n, w.seen)
		return false
	case *syntax.CmdSubst, *syntax.ProcSubst:
		w.Substitutes = true
	case *syntax.FuncDecl:
		w.altersLine, w.defers = true, true
	case *syntax.ForClause:
		syntax.Walk(n.Loop, w.node)
		w.loop(n.Do)
		return false
	case *syntax.WhileClause:
		w.loop(slices.Concat(n.Cond, n.Do))
		return false
	case *syntax.WordIter:
		w.iteration(n)
	case *syntax.DeclClause:
		w.declaration(n)
		return false
	case *syntax.ParamExp:
		w.parameter(n)
	case *syntax.ExtGlob:
		if strings.ContainsAny(n.Pattern.Value, "$`<>") {
			w.unclear(w.text(n), "the pattern may hold a command")
		}
	case *syntax.CoprocClause:
		w.altersLine = true
	default:
		w.calculation(node)
	}
	return true
}

func (w *walker) loop(body []*syntax.Stmt) {
	w.loops++
	for _, stmt := range body {
		w.stmt(stmt, w.seen)
	}
	w.loops--
}

func (w *walker) iteration(n *syntax.WordIter) {
	words := make([]Word, len(n.Items))
	numeric := len(words) > 0
	for i, item := range n.Items {
		words[i] = w.word(item)
		numeric = numeric && onlyOf(words[i].Text, digits+"{.}")
	}
	w.set(n.Name.Value, numeric, false)
	w.add(Names, w.text(n), words)
}

func (w *walker) declaration(n *syntax.DeclClause) {
	words := []Word{{Text: n.Variant.Value}}
	for _, arg := range n.Args {
		word := Word{Text: w.text(arg)}
		if arg.Name != nil && arg.Value != nil {
			word = w.word(arg.Value)
			word.Text = arg.Name.Value + "=" + word.Text
		}
		words = append(words, word)
	}
	w.add(Run, w.text(n), words)
	for _, arg := range n.Args {
		switch {
		case arg.Name != nil:
			w.assignment(arg, false)
		case !onlyOf(w.text(arg), "-+xrgp"):
			w.unclear(w.text(n), "it declares a computed, numeric or indirect variable")
			syntax.Walk(arg, w.node)
		}
	}
}

// assignment reads NAME=value, which is for one command if it stands before one.
func (w *walker) assignment(a *syntax.Assign, forCommand bool) {
	numeric := a.Array == nil
	if a.Value != nil && len(a.Value.Parts) > 0 {
		value := w.word(a.Value)
		_, calculated := a.Value.Parts[0].(*syntax.ArithmExp)
		numeric = onlyOf(value.Text, digits) || calculated && len(a.Value.Parts) == 1
		w.add(Names, w.text(a), []Word{value})
		w.commandVariable(a.Name.Value, value)
		// Several builtins run it, if they take the value for an array or one of its items.
		if (strings.Contains(value.Text, "[") || strings.HasPrefix(value.Text, "(")) && value.Known() && (strings.Contains(value.Text, "$(") || strings.Contains(value.Text, "`")) {
			w.unclear(w.text(a), "the value holds a command that the shell may run later")
		}
	}
	w.arithmetic(a.Index)
	syntax.Walk(a, w.node)
	w.set(a.Name.Value, numeric, forCommand)
}

// set notes that a variable gets a value.
func (w *walker) set(name string, numeric, forCommand bool) {
	const mostVariables = 256
	if name == "PATH" || name == "EXECIGNORE" || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") {
		w.Rebinds = name
	}
	if !numeric && !slices.Contains(w.texts, name) {
		w.texts = append(w.texts, name)
	}
	switch {
	case len(w.texts) > mostVariables:
		w.texts = w.texts[:0]
		w.unclear(name, "the line sets too many variables")
	case !syntax.ValidName(name), strings.HasPrefix(name, "BASH"), slices.Contains(scriptVariables, name):
		w.unclear(name, "the shell may run what this variable holds")
	case slices.Contains(harmlessVariables, name):
	case forCommand:
		w.altered = true
	case !isPrivate(name):
		w.altersLine = true
	}
}

var (
	scriptVariables   = []string{"ENV", "PS0", "PS1", "PS2", "PS4", "PROMPT_COMMAND", "SHELLOPTS", "RANDOM", "SRANDOM", "OPTIND", "HISTCMD"}
	harmlessVariables = []string{"LANG", "LC_ALL", "TZ", "NO_COLOR", "FORCE_COLOR", "CI", "COLUMNS", "CGO_ENABLED", "GOOS", "GOARCH", "RUST_BACKTRACE"}
)

// isPrivate tells a script's own variables from those that programs read.
func isPrivate(name string) bool {
	return name != "" && name[0] >= 'a' && name[0] <= 'z' && name != "path" && name != "cdpath" &&
		!strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
}

func (w *walker) parameter(p *syntax.ParamExp) {
	if p.Excl || p.Param == nil || p.Exp != nil && p.Exp.Op == syntax.OtherParamOps {
		w.unclear(w.text(p), "the expansion can run commands")
		return
	}
	if p.Index != nil && w.text(p.Index) != "@" && w.text(p.Index) != "*" {
		w.arithmetic(p.Index)
	}
	if p.Slice != nil {
		for _, bound := range []syntax.ArithmExpr{p.Slice.Offset, p.Slice.Length} {
			if w.arithmetic(bound); bound != nil {
				syntax.Walk(bound, w.node)
			}
		}
	}
	if p.Exp == nil {
		return
	}
	if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
		w.set(p.Param.Value, false, false)
	}
	// Between double quotes, Bash looks inside single quotes here.
	if p.Exp.Word != nil {
		if text := w.text(p.Exp.Word); strings.Contains(text, "'") && strings.ContainsAny(text, "$`") || strings.Contains(text, "<(") || strings.Contains(text, ">(") {
			w.unclear(w.text(p), "the expansion can run commands")
		}
	}
}

// calculation finds the places where Bash reads a value as arithmetic.
func (w *walker) calculation(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.ArithmExp:
		w.arithmetic(n.X)
	case *syntax.ArithmCmd:
		w.arithmetic(n.X)
	case *syntax.ArrayElem:
		w.arithmetic(n.Index)
	case *syntax.LetClause:
		w.arithmetic(n.Exprs...)
	case *syntax.CStyleLoop:
		w.arithmetic(n.Init, n.Cond, n.Post)
	case *syntax.UnaryTest:
		if n.Op == syntax.TsVarSet || n.Op == syntax.TsRefVar {
			w.operand(n.X)
		}
	case *syntax.BinaryTest:
		if slices.Contains([]syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}, n.Op) {
			w.operand(n.X)
			w.operand(n.Y)
		}
	}
}

func (w *walker) arithmetic(exprs ...syntax.ArithmExpr) {
	for _, expr := range exprs {
		switch x := expr.(type) {
		case nil:
		case *syntax.BinaryArithm:
			w.arithmetic(x.X, x.Y)
		case *syntax.UnaryArithm:
			w.arithmetic(x.X)
		case *syntax.ParenArithm:
			w.arithmetic(x.X)
		default:
			w.operand(x)
		}
	}
}

func (w *walker) operand(node syntax.Node) {
	text := w.text(node)
	switch name := strings.Trim(text, `"${}`); {
	case onlyOf(strings.Trim(text, `"`), digits), name == "?", name == "#":
	case syntax.ValidName(name):
		w.numbers = append(w.numbers, name)
	default:
		w.unclear(text, "arithmetic on text can run commands")
	}
}
