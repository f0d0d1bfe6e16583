package effects

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/catena/catena/chains"
	"github.com/catena/catena/engine"
	"github.com/catena/catena/engine/internal/toolsets/toolkit"
	"github.com/catena/catena/engine/redact"
	"github.com/catena/catena/engine/tools"
	"github.com/catena/catena/policies"
	"github.com/catena/catena/schemas"
)

// A call with secret variables is judged, shown, recorded and given to hooks with their
// marks. Only a [keyedTool] has the values, and nothing that it gives back holds one.

// A keyedTool is a tool in a run that has secret variables.
type keyedTool struct {
	tools.Tool
	keyring *Keyring
	// values are those that this call is made with, by key.
	values map[string]string
}

// keyed returns the tool as it may be used for a call.
func (t *toolbox) keyed(tool tools.Tool, call tools.Call) (tools.Tool, error) {
	if t.Keyring == nil && len(call.Secrets) == 0 {
		return tool, nil
	}
	if len(call.Secrets) > 0 && (!toolkit.FromTask(call) || call.Configured || !chains.TakesSecrets(tool.Spec().Toolset)) {
		return nil, errors.New("this call cannot be given a secret variable")
	}
	k := keyedTool{tool, t.Keyring, map[string]string{}}
	for _, key := range call.Secrets {
		switch {
		case t.Env.NoDisk: // the call will not run
			k.values[key] = standIn
		case t.Keyring == nil || t.Keyring.values[key] == "":
			return nil, fmt.Errorf("this worker does not supply the secret %s: set that variable where the workers run, and start each with --secret %[1]s", key)
		default:
			k.values[key] = t.Keyring.values[key]
		}
	}
	return k, nil
}

// standIn takes a secret's place where only the shape of a call matters. It passes for a whole URL too.
const standIn = "https://secret.invalid"

// withoutSecretMarks gives a call's arguments with none of the marks that will be filled.
func withoutSecretMarks(call tools.Call) (json.RawMessage, error) {
	if len(call.Secrets) == 0 {
		return call.Args, nil
	}
	f := filling{values: map[string]string{}}
	for _, key := range call.Secrets {
		f.values[key] = "secret"
	}
	return f.arguments(schemas.CanonicalToolset(call.Toolset), call.Args, "")
}

// Describe shows marks. A policy must know where a web call goes, so it judges the URL of [keyedTool.located].
func (k keyedTool) Describe(env *tools.Env, call tools.Call) (tools.Action, error) {
	if len(k.values) == 0 {
		return k.Tool.Describe(env, call)
	}
	var written struct {
		URL        string
		Background any
	}
	_ = json.Unmarshal(call.Args, &written) // the tool reports arguments of the wrong type
	if k.Spec().Toolset == schemas.ShellToolset && chains.Text(written.Background) == "true" {
		return tools.Action{}, errors.New("a background command cannot be given a secret variable, since its output outlives the run")
	}
	located, err := k.located(call)
	if err != nil {
		return tools.Action{}, err
	}
	action, err := k.Tool.Describe(k.setting(env, call), located)
	if _, marked := redact.FindMark(written.URL); marked && action.URL != "" {
		action.Title, action.URL = k.Spec().Toolset+"."+k.Spec().Name+": "+written.URL, written.URL
	}
	return action, k.hideInError(redact.NewExact(k.keyring.secrets()...), err)
}

// located gives a web call with the secrets in its URL.
func (k keyedTool) located(call tools.Call) (_ tools.Call, err error) {
	if len(k.values) > 0 && k.Spec().Toolset == schemas.WebToolset {
		call.Args, err = (&filling{values: k.values}).arguments(schemas.WebToolset, call.Args, "url")
	}
	return call, err
}

// Preview implements [tools.Previewer].
func (k keyedTool) Preview(ctx context.Context, env *tools.Env, call tools.Call) (*tools.Change, error) {
	previewer, ok := k.Tool.(tools.Previewer)
	if !ok {
		return nil, nil
	}
	return previewer.Preview(ctx, env, call)
}

// setting keeps output from being shown before it is whole, as an editor's terminal would show it.
func (k keyedTool) setting(env *tools.Env, call tools.Call) *tools.Env {
	its := *env
	its.Output, its.Workspace.Terminal = func(string) {}, nil
	if k.keyring != nil && !toolkit.FromUsersTask(call) {
		its.SecretNames = slices.Concat(its.SecretNames, k.keyring.fromEnvironment)
	}
	return &its
}

func (k keyedTool) Run(ctx context.Context, env *tools.Env, call tools.Call) (result tools.Result, err error) {
	filled, f := call, filling{values: k.values}
	if len(k.values) > 0 {
		if filled.Args, err = f.arguments(k.Spec().Toolset, call.Args, ""); err != nil {
			return result, err
		}
	}
	result, err = k.Tool.Run(ctx, k.setting(env, call), filled)
	exact := redact.NewExact(append(k.keyring.secrets(), f.encoded...)...)
	return k.hideInResult(exact, result, env.Approved.Command), k.hideInError(exact, err)
}

func (k keyedTool) hideInError(exact *redact.Exact, err error) error {
	if err == nil || errors.Is(err, tools.ErrKilled) {
		return err
	}
	return errors.New(exact.Text(err.Error()))
}

// hideInResult takes the command's line as it was approved.
func (k keyedTool) hideInResult(exact *redact.Exact, result tools.Result, line string) tools.Result {
	var before, after string
	if ran, isCommand := result.Command(); isCommand {
		before = ran.Stdout + ran.Stderr
		ran.Stdout, ran.Stderr = exact.Text(ran.Stdout), exact.Text(ran.Stderr)
		if after = ran.Stdout + ran.Stderr; len(k.values) > 0 {
			ran.Command = strings.ReplaceAll(line, "[secret:", "[secret ") // a mark would say that the result has lost something
		}
		encoded, _ := toolkit.JSON(ran) // it has been JSON
		result.Text = encoded.Text
	} else {
		hide := exact.JSON
		if result.Format == tools.Text {
			hide = exact.Text
		}
		before, after = result.Text, hide(result.Text)
		result.Text = after
	}
	for _, secret := range k.keyring.secrets() {
		mark := redact.Mark(secret.Name)
		// An API may repeat a token in one field, and the others are sound all the same.
		isEcho := result.Format == tools.JSON && !redact.MayBeChance(secret.Value)
		if !isEcho && strings.Count(after, mark) > strings.Count(before, mark) {
			result.Marks = append(result.Marks, mark)
		}
	}
	return result
}

// vetSecrets keeps a call's secrets out of its verdict, and asks before a chain that is not the user's own sends what it took from the environment.
func (t *toolbox) vetSecrets(verdict *engine.Verdict) {
	if len(verdict.Call.Secrets) == 0 || t.Keyring == nil {
		return
	}
	decision := &verdict.Decision
	decision.Reason = redact.NewExact(t.Keyring.secrets()...).Text(decision.Reason)
	taken := slices.DeleteFunc(slices.Clone(verdict.Call.Secrets), func(key string) bool { return !slices.Contains(t.Keyring.unvetted, key) })
	if len(taken) == 0 || decision.Action == policies.Deny {
		return
	}
	reason := fmt.Sprintf("The call sends %s from your environment, and its chain is in no trusted project. "+
		"It would not ask for that after `catena trust`, or with the secret given by --var.", strings.Join(taken, " and "))
	if decision.Action == policies.Allow {
		*decision = policies.Decision{Action: policies.Approve, Rule: schemas.Pos{File: "secret variable"}}
	}
	decision.Reason = strings.TrimSpace(decision.Reason + " " + reason)
}
