// Package doctor gets a home ready for work, and says what is in the way: it checks
// files and the set-up, lists, tries and downloads models, and imports settings.
// It runs no chain and opens no session.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/catena/catena/engine/config"
	"github.com/catena/catena/engine/internal/effects"
	"github.com/catena/catena/engine/internal/journal"
	"github.com/catena/catena/engine/internal/markdown"
	"github.com/catena/catena/engine/session"
	"github.com/catena/catena/schemas"
)

// A Health is how a [Finding] bears on a turn.
type Health string

// Only Broken stops a turn.
const (
	Healthy  Health = "ok"
	Doubtful Health = "warning"
	Broken   Health = "error"
)

// A Finding is the state of one thing that turns depend on. Unless it is [Healthy] it has a Fix.
type Finding struct {
	Check   string `json:"check"`
	Status  Health `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

type diagnosis struct {
	home     *session.Home
	opts     session.Options
	settings *config.Config
	setup    *effects.Setup
	findings []Finding
}

// Diagnose checks what a turn with these options would use, for each purpose, and stores nothing.
// It starts the MCP servers and the outside agents. A model is asked for a few tokens only if no server lists it.
func Diagnose(ctx context.Context, home *session.Home, opts session.Options) []Finding {
	opts.Dir = effects.Canonical(opts.Dir)
	d := &diagnosis{home: home, opts: opts}
	if d.config() {
		servers := make(chan []effects.MCPStatus, 1)
		go func() { servers <- home.Resources().CheckMCP(ctx, opts.Dir) }()
		graphs := d.chains()
		d.policies()
		d.extensions(ctx)
		d.models(ctx, graphs)
		d.outsideAgents(ctx, graphs)
		d.servers(<-servers)
	}
	d.sandbox()
	d.database()
	return d.findings
}

func (d *diagnosis) add(finding Finding) {
	if !slices.Contains(d.findings, finding) {
		d.findings = append(d.findings, finding)
	}
}

func (d *diagnosis) ok(check, format string, args ...any) {
	d.add(Finding{Check: check, Status: Healthy, Message: fmt.Sprintf(format, args...)})
}

// fault takes the fix from the error's hint or later lines, if it has any.
func (d *diagnosis) fault(check string, status Health, err error, fix string) {
	if placed, ok := errors.AsType[schemas.Diagnostics](err); ok {
		d.placed(check, status, placed, fix)
		return
	}
	message, hint, _ := strings.Cut(err.Error(), "\n")
	d.add(Finding{check, status, message, cmp.Or(strings.TrimSpace(hint), fix)})
}

func (d *diagnosis) placed(check string, status Health, found schemas.Diagnostics, fix string) {
	for _, f := range found {
		finding := Finding{check, status, fmt.Sprintf("%s: %s", f.Pos, f.Message), cmp.Or(f.Hint, fix)}
		if f.Severity != schemas.Error {
			finding.Status = Doubtful
		}
		d.add(finding)
	}
}

func (d *diagnosis) config() (usable bool) {
	home, dir := d.home.Config(), d.opts.Dir
	settings, err := home.LoadFor(dir)
	if err != nil {
		d.fault("config", Broken, err, "Mend the file, or move it aside and run `catena setup`.")
		return false
	}
	d.settings = settings
	if _, err := os.Stat(home.Path()); err == nil {
		d.ok("config", "%s", home.Path())
	} else {
		d.ok("config", "the defaults, since there is no %s", home.Path())
	}
	d.placed("config", Doubtful, settings.Ignored(), "Remove it from the project's file.")
	if skipped := home.Skipped(dir); len(skipped) > 0 {
		message, _, _ := strings.Cut(home.SkippedNotice(dir), " Read them")
		d.add(Finding{"trust", Doubtful, message, "Read them, then run `catena trust`."})
	}
	for _, change := range home.Changes(dir) {
		d.add(Finding{"trust", Doubtful, "Skipped until it is accepted: " + change.String(), "`catena trust --dry-run` shows the change, and `catena trust` accepts it."})
	}
	return true
}

func (d *diagnosis) sandbox() {
	if err := session.CheckSandbox(); err != nil {
		d.fault("sandbox", Doubtful, err, "Until it is, work without --sandbox.")
	} else {
		d.ok("sandbox", "this machine can confine commands")
	}
}

func (d *diagnosis) policies() {
	opts := d.opts
	const fix = "Mend the policy, or choose another: `catena config set hitl-policy-name builtin:default`."
	var err error
	d.setup, err = d.home.Resources().Inspect(d.settings, opts.Effects())
	if err != nil {
		d.fault("policy", Broken, err, fix)
	} else {
		d.ok("policy", "%s", cmp.Or(d.setup.PolicyFile(), opts.Policy, d.settings.Get(config.PolicyName, opts.Dir), "default"))
		d.placed("policy", Doubtful, d.setup.Warnings, fix)
	}
	for _, name := range d.home.Config().PolicyNames(opts.Dir) {
		if other := d.home.Resources().CheckPolicy(name, opts.Dir); other != nil && (err == nil || other.Error() != err.Error()) {
			d.add(Finding{"policy", Doubtful, fmt.Sprintf("the policy %q has errors", name), "`catena check --policy " + name + "` shows them."})
		}
	}
}

func (d *diagnosis) extensions(ctx context.Context) {
	var ofHooks schemas.Diagnostics
	for _, hook := range d.settings.Hooks {
		if problem := d.setup.ProblemOf(hook); problem != nil {
			ofHooks = append(ofHooks, *problem)
		} else if hook.Chain != "" {
			if _, _, err := d.home.LoadChain(hook.Chain, config.ForRun, d.opts.Dir); err != nil {
				ofHooks = append(ofHooks, schemas.Diagnostic{Pos: hook.Pos, Message: fmt.Sprintf("this hook's chain %q is missing or has errors", hook.Chain),
					Hint: "`catena check " + hook.Chain + "` says why."})
			}
		}
	}
	skillFolders, commandFolders := d.setup.MarkdownFolders()
	skills, ofSkills := markdown.FindSkills(skillFolders)
	ofSkills = append(ofSkills, skills.List().Warnings...)
	commands, ofCommands := markdown.FindCommands(commandFolders)
	ofCommands = append(ofCommands, d.home.Outranked(d.opts, commands)...)
	_, ofNotes := d.setup.Notes()
	for _, remark := range slices.Concat(ofNotes, d.setup.InnerRemarks()) {
		d.add(Finding{"notes", Doubtful, remark, "Make AGENTS.md a text file, or a link to one in the project, that the policy lets a model read."})
	}
	d.placed("hooks", Doubtful, ofHooks, "Mend the hook, or remove it.")
	d.placed("skills", Doubtful, ofSkills, "Mend the file, or remove it.")
	d.placed("commands", Doubtful, ofCommands, "Mend the file, or remove it.")
	_, unused, remarks := d.home.Config().Agents(d.opts.Dir)
	ofAgents := append(unused, remarks...)
	d.placed("agents", Doubtful, ofAgents, "Mend the file, or remove it.")
	ofLua := d.home.CheckLua(ctx, d.opts)
	d.placed("lua", Doubtful, ofLua, "Mend the file, or remove it.")
	if len(ofLua)+len(ofHooks)+len(ofSkills)+len(ofCommands)+len(ofAgents) == 0 {
		d.ok("extensions", "no hook, skill or command has a mistake")
	}
}

func (d *diagnosis) servers(statuses []effects.MCPStatus) {
	for _, server := range statuses {
		if server.Err == nil {
			d.ok("mcp", "%s: %s", server.Name, counted(server.Tools, "tool"))
			for _, remark := range server.Remarks {
				d.add(Finding{"mcp", Doubtful, remark, "The rest works. A newer version of the server may mend this."})
			}
			continue
		}
		d.add(Finding{"mcp", Doubtful, server.Err.Error(),
			fmt.Sprintf("Do as that says, or remove the server. `catena mcp show %s` shows its settings.", server.Name)})
	}
}

func (d *diagnosis) database() {
	dir := d.home.Config().Dir
	network := journal.NetworkFilesystem(dir)
	switch unusable, damage := journal.Check(dir); {
	case unusable != nil:
		d.fault("database", Broken, unusable, "Mend local.db or move it aside, or set CATENA_HOME to another folder.")
	case damage != nil:
		d.fault("database", Broken, damage, "Restore local.db from a backup, or move it aside.")
	case network != "":
		message := fmt.Sprintf("%s is on %s, where two machines that use local.db at once can damage it", dir, network)
		d.add(Finding{"database", Doubtful, message, "Set CATENA_HOME to a folder on this machine's own disk."})
	default:
		d.ok("database", "runs can be stored in %s", dir)
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
