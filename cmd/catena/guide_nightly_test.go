//go:build unix

package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/catena/catena/engine/llm/mockmodel"
)

const helpDeskToken = "q7Z_vLm4Tx81VbnQ0pWs"

// A helpDesk serves three pages of two tickets. Its fields are set between runs.
type helpDesk struct {
	sync.Mutex
	token string
	// pauses are the Retry-After values with which the second page is refused, before it is given.
	pauses []int
	// linkTo is the server that links lead to, if it is another.
	linkTo string

	busyUntil time.Time
	tooSoon   bool
}

func (d *helpDesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.Lock()
	defer d.Unlock()
	d.tooSoon = d.tooSoon || time.Now().Before(d.busyUntil)
	page, _ := strconv.Atoi(cmp.Or(r.URL.Query().Get("page"), "1"))
	given := r.Header.Get("Authorization")
	switch {
	case given != "Bearer "+d.token:
		http.Error(w, jsonOf(object{"error": given + " is not valid"}), http.StatusUnauthorized)
	case page == 2 && len(d.pauses) > 0:
		w.Header().Set("Retry-After", strconv.Itoa(d.pauses[0]))
		w.WriteHeader(http.StatusTooManyRequests)
		d.busyUntil, d.pauses = time.Now().Add(time.Duration(d.pauses[0])*time.Second), d.pauses[1:]
	default:
		link := func(page int, relation string) {
			w.Header().Add("Link", fmt.Sprintf(`<%s/tickets?fields=id,subject&page=%d>; rel=%q`, cmp.Or(d.linkTo, "http://"+r.Host), page, relation))
		}
		link(1, "first")
		if page < 3 {
			link(page+1, "next")
		}
		link(3, "last")
		// Like some real ones, this API repeats what it was sent.
		ticket := func(id int) object {
			return object{"id": id, "subject": fmt.Sprint("Subject ", id), "read_with": given}
		}
		_, _ = fmt.Fprint(w, jsonOf([]object{ticket(2*page - 1), ticket(2 * page)}))
	}
}

func (d *helpDesk) set(token, linkTo string, pauses ...int) {
	d.Lock()
	defer d.Unlock()
	d.token, d.linkTo, d.pauses = token, linkTo, pauses
}

func TestTheGuideToANightlyJob(t *testing.T) {
	t.Parallel()
	u := newKeyedUser(t)
	u.Model.Answer(mockmodel.Always(mockmodel.Say("The digest.")))
	desk := &helpDesk{token: helpDeskToken}
	server := httptest.NewServer(desk)
	t.Cleanup(server.Close)
	ownAPI := strings.NewReplacer("https://api.example.com", server.URL, "api.example.com", server.Listener.Addr().String())
	for _, name := range []string{"digest.json", "digest-prompt.txt", "nightly.sh"} {
		u.write(name, ownAPI.Replace(guideFile(t, "nightly-job/"+name)))
	}
	user := filepath.Dir(u.Home)
	run := func(script string, variables ...string) outcome {
		got := u.runScript(script, variables...)
		log, _ := os.ReadFile(filepath.Join(user, "digests", "last.log"))
		u.printed.WriteString(got.Stdout + got.Stderr + string(log))
		return got
	}
	takeDigest := func() string {
		paths, _ := filepath.Glob(filepath.Join(user, "digests", "*.md"))
		if len(paths) == 0 {
			return ""
		}
		text, err := os.ReadFile(paths[0])
		must(t, err)
		must(t, os.Remove(paths[0]))
		return string(text)
	}
	const tickets = "Open tickets: 6\n\n#1 Subject 1\n#2 Subject 2\n#3 Subject 3\n#4 Subject 4\n#5 Subject 5\n#6 Subject 6"

	run(guideCommands(t, "nightly-job.md")[0], "HELPDESK_TOKEN="+helpDeskToken).expect(t, 0)
	wantEqual(t, "the digest", takeDigest(), "The digest.\n")
	wantEqual(t, "the first prompt", u.told(1), tickets)

	// The web tool makes three attempts, so the third refusal is the chain's to wait for.
	_, job, _ := strings.Cut(guideFile(t, "nightly-job/crontab"), "* * * ")
	desk.set(helpDeskToken, "", 0, 0, 2)
	wantEqual(t, "what cron sees", run(job), outcome{})
	wantEqual(t, "the digest after a wait", takeDigest(), "The digest.\n")
	wantEqual(t, "the prompt after a wait", u.told(2), tickets)

	desk.set("a newer token", "")
	wantEqual(t, "a request came during a wait", desk.tooSoon, false)
	run(job).expect(t, 77, "refused the token")
	desk.set(helpDeskToken, "", make([]int, 11*3)...)
	run(job).expect(t, 75, "still busy")
	desk.set(helpDeskToken, u.api.URL)
	run(job).expect(t, 1, "_allowed_hosts")
	wantEqual(t, "the calls to another server", len(u.received()), 0)
	wantEqual(t, "the digest of failed runs", takeDigest(), "")

	desk.set(helpDeskToken, "")
	u.Model.Script(mockmodel.Reply{Status: 400, Error: "the model is away"})
	run(job).expect(t, 1, "the model is away")
	desk.set("no page is fetched again", "")
	run(`cd ~/digests; catena resume --last --var-file token=$HOME/.helpdesk-token`).expect(t, 0, "The digest.")
	run(`cd ~/digests; catena runs show --last --requests`).expect(t, 0, "Subject 6")

	must(t, os.Remove(filepath.Join(user, ".helpdesk-token")))
	u.wantNoTraceOf(helpDeskToken)
}
