// Command record asks an admission controller for its verdicts on the recorded cases, and writes them into the suites
// in test/internal/recorded/testdata. Cases that are marked as corrected keep their verdict.
//
//	go run ./hack/record BINARY [SUITE...]
package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "Usage: go run ./hack/record BINARY [SUITE...]")
		os.Exit(2)
	}
	if err := record(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

// record runs as a test, since the control plane and the server's set-up are the tests' own.
func record(binary string, suites []string) error {
	binary, err := exec.LookPath(binary)
	if err == nil {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return err
	}
	command := exec.Command("go", "test", "-count=1", "-vet=off", "-v", "-timeout=0", "-run=^TestRecord$",
		"example.com/garden-admission/test/internal/recorded", "-controller="+binary, "-suites="+strings.Join(suites, " "))
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
