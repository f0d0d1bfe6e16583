package markdown

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/catena/catena/schemas"
)

const (
	// folderAgent is the file that makes its folder one agent, and a router if folders below it have one too.
	folderAgent = "agent.md"
	maxAgents   = 1000
)

// An AgentFile is a Markdown agent that has been found, and not read yet.
type AgentFile struct {
	Name, Path string
	folder     Folder
}

// AgentAt gives the agent in a file that was named by its path.
func (f Folder) AgentAt(path string) AgentFile {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if filepath.Base(path) == folderAgent {
		name = filepath.Base(filepath.Dir(path))
	}
	return AgentFile{Name: asTyped(name), Path: path, folder: f}
}

// AgentFiles lists the agents in the folder and those below it. It reads none of them.
func (f Folder) AgentFiles() []AgentFile { return f.agentFiles(&report{}) }

func (f Folder) agentFiles(r *report) (files []AgentFile) {
	f.walk(r, func(at place, entries []fs.DirEntry) (others []fs.DirEntry) {
		if len(at.names) > 0 && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == folderAgent }) {
			files = append(files, f.AgentAt(filepath.Join(at.path, folderAgent)))
			return nil
		}
		for _, entry := range slices.DeleteFunc(entries, isHidden) {
			switch name := entry.Name(); {
			case !isMarkdown(name):
				others = append(others, entry)
			case name == folderAgent:
				files = append(files, AgentFile{Name: "agent", Path: filepath.Join(at.path, name), folder: f})
			case !isReadme(name):
				files = append(files, f.AgentAt(filepath.Join(at.path, name)))
			}
		}
		return others
	})
	return files
}

func isReadme(name string) bool { return strings.EqualFold(name, "README.md") }

// FindAgents lists the agents in folders. The first to have a name keeps it,
// unless chainNamed gives a chain that has it. The findings name those left out.
func FindAgents(folders []Folder, chainNamed func(name string) string) (agents []AgentFile, _ schemas.Diagnostics) {
	var r report
	holders := map[string]string{}
	for _, folder := range folders {
		for _, file := range folder.agentFiles(&r) {
			holder := holders[file.Name]
			if holder == "" {
				holder = chainNamed(file.Name)
			}
			switch {
			case !IsCommandName(file.Name) || strings.ContainsAny(file.Name, ".:"):
				r.add(problemAt(file.Path, 0, 0, "rename it, using letters, digits, - and _", "%q cannot name an agent", file.Name))
			case holder != "":
				r.add(nameTaken(file.Path, file.Name, holder))
			case len(agents) == maxAgents:
				r.add(problemAt(file.Path, 0, 0, "", "there are over %d agents, so this one and those after it are left out", maxAgents))
				return agents, r.problems
			default:
				holders[file.Name], agents = file.Path, append(agents, file)
			}
		}
	}
	return agents, r.problems
}

// An Agent is a Markdown agent that has been read.
type Agent struct {
	Name, Description string
	// DeclaredName is the name in its front matter, which may differ from its file's.
	DeclaredName string

	instruction string
	model       string
	think       string
	rounds      int
	grants      agentGrants
	// A router has branches, and may fall back on the one with this name.
	branches []*Agent
	fallback string
}

// Read gives the agent and what there is to say of it. With an error among that, the agent is nil.
func (f AgentFile) Read() (*Agent, schemas.Diagnostics) {
	var r report
	agent := f.read(&r, 0)
	if r.problems.Err() != nil {
		return nil, r.problems
	}
	return agent, r.problems
}

func (f AgentFile) read(r *report, depth int) *Agent {
	page, problem := f.folder.readPage(f.Path)
	if problem != nil {
		r.add(problem)
		return nil
	}
	agent := &Agent{Name: f.Name, instruction: page.body}
	if filepath.Base(f.Path) == folderAgent && filepath.Dir(f.Path) != filepath.Clean(f.folder.Path) {
		agent.branches = f.readBranches(r, depth)
	}
	newFrontMatter(f.Path, page, r).applyTo(agent)
	return agent
}

// readBranches reads the agents in the folders beside an agent.md, and names the other Markdown files there.
func (f AgentFile) readBranches(r *report, depth int) (branches []*Agent) {
	const deepest = 4
	own := f.folder
	own.Path = filepath.Dir(f.Path)
	for _, file := range own.agentFiles(r) {
		switch file.folder = f.folder; {
		case file.Path == f.Path:
		case filepath.Base(file.Path) != folderAgent:
			r.add(warningAt(file.Path, "to handle a failure or a limit, write a chain that runs this agent", "it is not used: in an agent's folder only %s is read", folderAgent))
		case depth == deepest:
			r.add(problemAt(file.Path, 0, 0, "", "routers are nested more than %d deep", deepest))
		default:
			if branch := file.read(r, depth+1); branch != nil {
				branches = append(branches, branch)
			}
		}
	}
	return branches
}
