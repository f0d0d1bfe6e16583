package jail

import (
	"errors"
	"strconv"
	"strings"
)

// ProxyPort is where the proxy listens on the sandbox's loopback. The kernel hands out no port this high.
const ProxyPort = 61080

// A Plan is all that is needed to confine a command. Its paths are absolute and pass through no link.
// The plan's file is locked until it is written. The warden empties it, and it then collects a line for each [Refusal].
type Plan struct {
	// Failure, if set, says why there is no plan.
	Failure string
	// Program is the file to run, or "" to look the first word up.
	Program string
	Env     []string
	// Mounts are in order, with a folder before what lies in it.
	Mounts []Mount
	Guard  Guard
	// Lock is a file that orders the changes of all wardens of one project.
	Lock string
	// Peers is a folder of the commands that may call each other's servers.
	Peers string
	// Filter is the seccomp program, as the kernel takes it, and Calls names the calls that it hands over.
	Filter string
	Calls  []Call
	// Hosts may be called through the proxy, which has ProxyEnv. Ports lead to the same ports of the machine's loopback.
	Hosts, ProxyEnv []string
	Ports           []int
}

// A Guard says which places of a writable folder stay as they are. It judges by
// name alone, and without regard to case, which some file systems ignore.
type Guard struct {
	Project string
	// Globs are absolute, have no braces, and cover all that lies below a match.
	Globs []string
	// GitDirs are git's folders, besides those named .git.
	GitDirs []string

	parts [][]string
}

// A Call is a system call.
type Call struct {
	Number int
	Name   string
}

// A Mount puts something at Path.
type Mount struct {
	Kind         Kind
	Path, Source string
}

// A Kind says what a [Mount] is.
type Kind int

// The kinds of mount.
const (
	ReadOnly Kind = iota // Source is a file or folder of the machine
	Guarded              // the same, and writable where the [Guard] allows
	Scratch              // Source is a folder of the sandbox's own, and writable
	Link                 // a symbolic link to Source
	Text                 // a read-only file that holds Source
	Frozen               // what is at Path, if anything, read-only
	Mask                 // hides what is at Path, if anything
)

// A Refusal is a limit that a command met.
type Refusal string

// The refusals, each of which is noted with its path or host.
const (
	NotWritable   Refusal = "unwritable"
	Protected     Refusal = "protected"
	HoldsHidden   Refusal = "holds-hidden"
	HardLinked    Refusal = "hard-linked"
	CopiedMask    Refusal = "copied-mask"
	NotCheckedOut Refusal = "not-checked-out"
	HostSocket    Refusal = "socket"
	HostDenied    Refusal = "host"
)

// Note gives the line that records a refusal.
func (r Refusal) Note(what string) string { return string(r) + " " + strconv.Quote(what) + "\n" }

// Within reports whether a path is a folder or lies in it.
func Within(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && folder != "" && (rest == "" || rest[0] == '/' || folder == "/")
}

// Encode gives the content of a plan's file. JSON would not do, as paths need not be UTF-8.
func (p *Plan) Encode() []byte {
	c := codec{writing: true}
	p.code(&c)
	return c.out
}

func decode(data []byte) (*Plan, error) {
	var p Plan
	c := codec{in: string(data)}
	if p.code(&c); c.broken || c.in != "" {
		return nil, errors.New("its plan is damaged, or was used before")
	}
	if p.Failure != "" {
		return nil, errors.New(p.Failure)
	}
	return &p, nil
}

func (p *Plan) code(c *codec) {
	for _, text := range []*string{&p.Failure, &p.Program, &p.Lock, &p.Peers, &p.Filter, &p.Guard.Project} {
		c.text(text)
	}
	for _, texts := range []*[]string{&p.Env, &p.Hosts, &p.ProxyEnv, &p.Guard.Globs, &p.Guard.GitDirs} {
		codeList(c, texts, c.text)
	}
	codeList(c, &p.Ports, c.number)
	codeList(c, &p.Calls, func(call *Call) {
		c.number(&call.Number)
		c.text(&call.Name)
	})
	codeList(c, &p.Mounts, func(m *Mount) {
		c.number((*int)(&m.Kind))
		c.text(&m.Path)
		c.text(&m.Source)
	})
}

// A codec writes or reads values, so that one list of fields serves both ways.
type codec struct {
	writing, broken bool
	out             []byte
	in              string
}

func (c *codec) number(n *int) {
	if c.writing {
		c.out = append(strconv.AppendInt(c.out, int64(*n), 10), ' ')
		return
	}
	digits, rest, _ := strings.Cut(c.in, " ")
	value, err := strconv.Atoi(digits)
	*n, c.in, c.broken = value, rest, c.broken || err != nil
}

// length codes a count, which when read is never more than the bytes that are left.
func (c *codec) length(n int) int {
	if c.number(&n); !c.writing && (n < 0 || n > len(c.in)) {
		c.broken = true
		return 0
	}
	return n
}

func (c *codec) text(s *string) {
	if n := c.length(len(*s)); c.writing {
		c.out = append(c.out, *s...)
	} else {
		*s, c.in = c.in[:n], c.in[n:]
	}
}

func codeList[T any](c *codec, list *[]T, item func(*T)) {
	if n := c.length(len(*list)); !c.writing {
		*list = make([]T, n)
	}
	for i := range *list {
		item(&(*list)[i])
	}
}
