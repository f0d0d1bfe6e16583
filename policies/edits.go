package policies

import "github.com/catena/catena/schemas"

// sparesEdit reports whether [Call.Edits] answers a finding's question. That holds for
// a file tool's edit in the project, and only where the policy asks about all such calls alike.
// A file that may not be read freely still asks, since an edit's outcome tells of its content.
func (p *Policy) sparesEdit(s *subject, f finding) bool {
	isEdit := s.call.Edits && schemas.CanonicalToolset(s.call.Toolset) == schemas.FilesToolset && isWrite(s.tool)
	if !isEdit || f.Action != Approve || f.narrow || f.PersonOnly || s.real.rel == "" {
		return false
	}
	reading := p.judge(fileSubject(s.call, "read_file", s.real.onDisk, ""))
	return reading.Action == Allow || reading.Action == Approve && !reading.narrow
}
