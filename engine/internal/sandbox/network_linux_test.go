package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"testing"
)

// serve starts a server outside, and gives its port.
func (r *rig) serve(reply string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) }))
	r.Cleanup(server.Close)
	return strconv.Itoa(server.Listener.Addr().(*net.TCPAddr).Port)
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	r := newRig(t)
	listed, other := "localhost:"+r.serve("listed"), "localhost:"+r.serve("other")
	r.outside("curl -sSf " + other)
	r.refused("loopback is its own", "curl -sS "+listed)
	r.prints("tail -n +3 /proc/net/dev | cut -d: -f1", "lo")
	r.Hosts = []string{listed}
	const byProxy = "curl -sSf --noproxy '' "
	r.prints("curl -sS "+listed+"; "+byProxy+listed+"; "+byProxy+"--proxytunnel "+listed, "listedlistedlisted")
	r.refused("loopback is its own", "curl -sS "+other)
	r.refused(other+" is not among the hosts", byProxy+other, byProxy+"--proxytunnel "+other)
	r.Hosts = []string{"*"}
	r.refused("is not among the hosts", byProxy+other)
}

func TestCommandsCallEachOthersServers(t *testing.T) {
	r := newRig(t)
	r.write("page", "served")
	server, rest := r.started("exec python3 -um http.server --bind 127.0.0.1 8000")
	r.prints(`curl -sS localhost:8000/page; python3 -c 'import urllib.request as u; print(u.urlopen("http://127.0.0.1:8000/page").read().decode())'`, "servedserved")
	r.refused("loopback is its own", "curl -sS localhost:8001")
	r.Temp += "2"
	r.refused("loopback is its own", "curl -sS localhost:8000")
	r.must(server.Process.Kill())
	rest()
}

func TestThroughTheMachinesProxy(t *testing.T) {
	r := newRig(t)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		if _, err := http.ReadRequest(buffered.Reader); err == nil {
			fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n", request.Host)
		}
	}))
	defer upstream.Close()
	t.Setenv("HTTPS_PROXY", upstream.URL)
	r.Hosts = []string{"*.listed.test"}
	r.prints("curl -sSf a.listed.test", "a.listed.test:80")
	r.refused("is not among the hosts", "curl -sSf unlisted.test")
}

func TestMayReach(t *testing.T) {
	for _, c := range []struct {
		address            string
		named, local, want bool
	}{
		{"192.0.2.1", false, false, true}, {"10.0.0.1", true, false, true}, {"10.0.0.1", false, false, false},
		{"127.0.0.1", true, true, true}, {"::ffff:127.0.0.1", true, false, false}, {"0.0.0.0", true, false, false}, {"fe80::1", true, false, false},
	} {
		if got := mayReach(netip.MustParseAddr(c.address), c.named, c.local); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestUnixSockets(t *testing.T) {
	r := newRig(t)
	r.write("call.py", `import socket, sys
address = sys.argv[1].replace("@", "\0")
if sys.argv[2:]:
    server = socket.socket(socket.AF_UNIX); server.bind(address); server.listen()
socket.socket(socket.AF_UNIX).connect(address)`)
	for told, address := range map[string]string{"Unix socket": r.Project + "/host.sock", "is not there": r.root + "/host.sock", "": "@" + r.root} {
		listener, err := net.Listen("unix", address)
		r.must(err)
		r.Cleanup(func() { _ = listener.Close() })
		r.outside("python3 call.py " + address)
		r.refused(told, "python3 call.py "+address)
	}
	r.refused("Unix socket", "ln -s $PWD/host.sock /tmp/link; python3 call.py /tmp/link", "ln host.sock hard.sock; python3 call.py hard.sock")
	r.refused("", `python3 -c 'import socket; socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)'`)
	r.inside("for address in own.sock /tmp/own.sock @own; do python3 call.py $address serve; done")
}
