package tools

// A Confinement says how a command stands to the sandbox. It is empty where there is none.
type Confinement string

// The confinements.
const (
	InSandbox       Confinement = "inside"
	ReadOnlySandbox Confinement = "read_only" // inside, and it cannot change the project
	OutsideSandbox  Confinement = "outside"   // which only a person can allow
)

// A Confined is a command that is ready to start in the sandbox, once.
type Confined struct {
	Words []string
	// Explain says which of the sandbox's limits the command's output shows that it met, or gives "".
	Explain func(output string) string
}
