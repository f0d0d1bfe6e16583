package schemas

import "strings"

// What an outside agent does reaches a policy as a call. In both of these toolsets, the tool is the agent's name.
const (
	// ACPAgentToolset starts the agent on a prompt.
	ACPAgentToolset = "acp_agent"
	// ACPOtherToolset stands for a call of the agent that is not known to be like one of Catena's.
	ACPOtherToolset = "acp_other"
)

// IsAgentName reports whether an outside agent can have a name.
func IsAgentName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	return name != "" && name[0] != '-' && strings.Trim(name, allowed) == ""
}
