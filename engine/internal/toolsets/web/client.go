package web

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const maxRedirects = 10

// A response is an answer, read as far as the limit.
type response struct {
	code   int
	status string
	header http.Header
	url    *url.URL // after redirects
	body   []byte
	cut    bool
}

func (r *request) sendWithRetries(ctx context.Context) (*response, error) {
	idempotent := r.method != http.MethodPost && r.method != http.MethodPatch
	backoff := min(r.backoff, r.maxBackoff)
	for attempt := 1; ; attempt++ {
		got, err := r.send(ctx)
		if !idempotent || attempt >= r.attempts || !transient(got, err) {
			return got, err
		}
		wait := max(backoff, got.retryAfter())
		if wait > r.maxBackoff {
			return got, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		backoff = min(2*backoff, r.maxBackoff)
	}
}

func transient(got *response, err error) bool {
	if err == nil {
		return got.code == http.StatusTooManyRequests || got.code == http.StatusRequestTimeout ||
			got.code >= 500 && got.code != http.StatusNotImplemented
	}
	_, refused := errors.AsType[refusal](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return !refused && !untrusted && (lookup == nil || !lookup.IsNotFound)
}

func (got *response) retryAfter() time.Duration {
	if got == nil {
		return 0
	}
	value := got.header.Get("Retry-After")
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}

func (r *request) send(ctx context.Context) (*response, error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, refusal{err}
	}
	req.Header = r.header.Clone()
	req.Header.Del("Accept-Encoding") // the transport unpacks only what it asked for itself
	client := http.Client{Transport: guardedTransport{r}, CheckRedirect: r.checkRedirect}
	resp, err := client.Do(req)
	if err != nil {
		if outer, ok := errors.AsType[*url.Error](err); ok {
			err = outer.Err
		}
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(resp.Body, int64(r.responseBytes)+1))
	if err != nil {
		return nil, err
	}
	return &response{
		code: resp.StatusCode, status: resp.Status, header: resp.Header, url: resp.Request.URL,
		body: body[:min(len(body), r.responseBytes)], cut: len(body) > r.responseBytes,
	}, nil
}

func (r *request) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case r.noRedirects && r.full:
		return http.ErrUseLastResponse
	case r.noRedirects:
		return refusef("it redirects to %s, and _disallow_redirects is set", next.URL.Redacted())
	case len(via) > maxRedirects:
		return refusef("it redirects more than %d times", maxRedirects)
	}
	guard, follow := r.guardFor(next.URL)
	if !follow {
		// A whole URL in this result would count as given, and be fetched unasked.
		return refusef("it redirects to a URL on %s, which the policy denies or would ask about", next.URL.Host)
	}
	if err := guard.checkURL(next.URL); err != nil {
		return refusef("it redirects to %s: %w", next.URL.Redacted(), err)
	}
	next.Header.Del("Referer") // it would carry the query
	if targetOf(next.URL) != targetOf(r.url) {
		// Any header may be a key, and was meant for the first server alone.
		for name := range r.header {
			if name != "Accept" && name != "Content-Type" && name != "User-Agent" {
				next.Header.Del(name)
			}
		}
	}
	return nil
}

// A guardedTransport checks the very address that it connects to, so a name
// cannot change its answer between the check and the use. It shares no
// connections, since one call's may be forbidden to the next.
type guardedTransport struct{ request *request }

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	proxy, err := http.ProxyFromEnvironment(req)
	if err != nil {
		return nil, refusal{err}
	}
	to := targetOf(req.URL)
	guard, _ := t.request.guardFor(req.URL)
	var dialer net.Dialer
	if proxy == nil {
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			dialled, err := netip.ParseAddrPort(address)
			if err != nil {
				return err
			}
			return guard.checkAddress(to, dialled.Addr())
		}
	} else if err := checkName(req.Context(), guard, to); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		Proxy: http.ProxyURL(proxy), DialContext: dialer.DialContext, DisableKeepAlives: true, ForceAttemptHTTP2: true,
	}
	return transport.RoundTrip(req)
}

// checkName is the nearest check there is when a proxy does the connecting.
func checkName(ctx context.Context, guard guard, to target) error {
	addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", to.host) // the proxy may know names that we do not
	for _, addr := range addrs {
		if err := guard.checkAddress(to, addr); err != nil {
			return err
		}
	}
	return nil
}
