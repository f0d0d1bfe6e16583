package cli

import (
	"errors"
	"io"
	"os"
)

// A PageFile is the value of a flag that names an HTML page to write.
type PageFile struct{ path string }

// String implements pflag.Value.
func (f *PageFile) String() string { return f.path }

// Type implements pflag.Value.
func (f *PageFile) Type() string { return "file" }

// Set refuses a hopeless path before any work is paid for. It also spares the
// chain that follows the flag when the page's name was forgotten.
func (f *PageFile) Set(path string) error {
	f.path = path
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !hasExtension(path, ".html", ".htm") {
		return errors.New("the page would replace that file: name one that ends with .html")
	}
	return checkWritable(path)
}

// Write writes the page, if the flag was given. A new one is for its owner alone, since it holds all that runs read.
func (f *PageFile) Write(page func(io.Writer) error) error {
	if f.path == "" {
		return nil
	}
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(page(file), file.Close())
}
