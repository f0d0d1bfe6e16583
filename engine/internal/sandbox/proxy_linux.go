package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/catena/catena/engine/internal/sandbox/jail"
)

func init() {
	if jail.AsProxy != nil {
		serveProxy(jail.AsProxy)
		os.Exit(0)
	}
}

// A host is an entry of [Spec.Hosts], or what a command calls. Without a port it stands for all.
type host struct{ name, port string }

func parseHost(text string) host {
	name, port, err := net.SplitHostPort(text)
	if err != nil {
		name = text
	}
	return host{strings.TrimSuffix(strings.ToLower(strings.Trim(name, "[]")), "."), port}
}

func (h host) isLocal() bool {
	address, _ := netip.ParseAddr(h.name)
	return h.name == "localhost" || address.IsLoopback()
}

func (h host) admits(called host) bool {
	suffix, isWild := strings.CutPrefix(h.name, "*")
	return (h.port == "" || h.port == called.port) && (h.name == called.name || isWild && strings.HasSuffix(called.name, suffix))
}

// localPorts checks the hosts, and gives the ports of the machine's loopback among them.
func localPorts(hosts []string) (ports []int, err error) {
	for _, text := range hosts {
		h := parseHost(text)
		port, err := strconv.ParseUint(h.port, 10, 16)
		switch {
		case h.name == "" || h.name != "*" && strings.ContainsAny(strings.TrimPrefix(h.name, "*."), "*/ ") || h.port != "" && (err != nil || port == 0):
			return nil, fmt.Errorf("%q is not a host; write one like example.com, *.example.com or localhost:3000", text)
		case h.isLocal() && (h.port == "" || port == jail.ProxyPort):
			return nil, fmt.Errorf("the host %q needs a port, as in localhost:3000, and not %d", text, jail.ProxyPort)
		case h.isLocal() && !slices.Contains(ports, int(port)):
			ports = append(ports, int(port))
		}
	}
	return ports, nil
}

// A proxy is a sandbox's one way out.
type proxy struct {
	hosts []string
	notes io.Writer
}

const proxyPatience = 30 * time.Second

var errNotListed = errors.New("the sandbox allows only the hosts that the policy's sandbox section lists")

func serveProxy(files *jail.Proxy) {
	p := proxy{files.Plan.Hosts, files.Notes}
	for i, file := range files.Listeners {
		listener, err := net.FileListener(file)
		switch {
		case err != nil:
			return
		case i == 0:
			go func() { _ = (&http.Server{Handler: p.handler(), ReadHeaderTimeout: proxyPatience}).Serve(listener) }()
		default:
			go forwardPort(listener, files.Plan.Ports[i-1])
		}
	}
	_, _ = io.Copy(io.Discard, files.Warden)
}

func forwardPort(listener net.Listener, port int) {
	for {
		inner, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inner.Close()
			if outer, err := net.DialTimeout("tcp", "localhost:"+strconv.Itoa(port), proxyPatience); err == nil {
				join(inner, inner, outer)
			}
		}()
	}
}

// join copies both ways until both have ended, and closes outer.
func join(inner net.Conn, fromInner io.Reader, outer net.Conn) {
	defer outer.Close()
	send := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from)
		if stream, ok := to.(*net.TCPConn); ok {
			_ = stream.CloseWrite()
		}
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		send(outer, fromInner)
	}()
	send(inner, outer)
	<-sent
}

func (p proxy) handler() http.Handler {
	failed := func(w http.ResponseWriter, _ *http.Request, err error) {
		status := http.StatusBadGateway
		if errors.Is(err, errNotListed) {
			status = http.StatusForbidden
		}
		http.Error(w, err.Error(), status)
	}
	plain := &httputil.ReverseProxy{
		// A server that has several names must be asked for the one that was judged.
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.Host, r.Out.URL.RawQuery = "", r.In.URL.RawQuery },
		Transport:     &http.Transport{DialContext: p.dial, DisableCompression: true},
		FlushInterval: -1, ErrorHandler: failed,
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			plain.ServeHTTP(w, r)
			return
		}
		outer, err := p.dial(context.WithoutCancel(r.Context()), "tcp", r.URL.Host)
		if err != nil {
			failed(w, r, err)
			return
		}
		inner, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			_ = outer.Close()
			return
		}
		defer inner.Close()
		_, _ = io.WriteString(inner, "HTTP/1.1 200 OK\r\n\r\n") // if it fails, so does the copy
		join(inner, buffered, outer)
	})
}

func (p proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	called, listed, named := parseHost(address), false, false
	for _, text := range p.hosts {
		if h := parseHost(text); h.admits(called) {
			listed, named = true, named || h.name == called.name
		}
	}
	refuse := func() error {
		_, _ = io.WriteString(p.notes, jail.HostDenied.Note(address)) // the refusal stands without it
		return fmt.Errorf("%s: %w", address, errNotListed)
	}
	if literal, err := netip.ParseAddr(called.name); !listed || err == nil && !mayReach(literal, named, called.isLocal()) {
		return nil, refuse()
	}
	if through, _ := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: address}}); through != nil {
		return tunnel(ctx, through, address)
	}
	dialer := net.Dialer{Timeout: proxyPatience, Control: func(_, resolved string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(resolved); err != nil || !mayReach(to.Addr(), named, called.isLocal()) {
			return refuse()
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, address)
}

// mayReach judges where a listed name has led. A wildcard opens no private network, and only a local name opens this machine.
func mayReach(address netip.Addr, named, local bool) bool {
	switch address = address.Unmap(); {
	case address.IsLoopback():
		return named && local
	case address.IsPrivate(), netip.MustParsePrefix("100.64.0.0/10").Contains(address):
		return named
	}
	return address.IsGlobalUnicast()
}

// tunnel connects through the proxy that the machine itself must use.
func tunnel(ctx context.Context, through *url.URL, address string) (net.Conn, error) {
	if through.Scheme != "http" {
		return nil, fmt.Errorf("HTTPS_PROXY names a proxy of the kind %q, and the sandbox can use only http", through.Scheme)
	}
	conn, err := (&net.Dialer{Timeout: proxyPatience}).DialContext(ctx, "tcp", net.JoinHostPort(through.Hostname(), cmp.Or(through.Port(), "80")))
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if password, ok := through.User.Password(); ok {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(through.User.Username()+":"+password)))
	}
	if err = request.Write(conn); err == nil {
		var reply *http.Response
		reply, err = http.ReadResponse(bufio.NewReader(byteByByte{conn}), request) //nolint:bodyclose // its body is the tunnel
		if err == nil && reply.StatusCode != http.StatusOK {
			err = fmt.Errorf("the machine's proxy answers %s", reply.Status)
		}
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// byteByByte keeps a buffer from reading past what is asked of it.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }
