package session

// A Stage is a top-level task of a workflow.
type Stage struct {
	Task, Description string
}

// Outline lists the steps of a run that a person would follow, in file order.
// It is empty for a plain agent loop, whose calls say all there is to say, and
// for a run whose chain cannot be read. It may be called from [Options.Show].
func (s *Session) Outline(run string) (stages []Stage) {
	stored, err := s.home.findRun(run)
	if err != nil {
		return nil
	}
	graph, _, err := s.home.resources.StoredChain(stored.launch.Bundle)
	if err != nil {
		return nil
	}
	for _, task := range graph.Outline() {
		stages = append(stages, Stage{task.ID, task.Description})
	}
	return stages
}
