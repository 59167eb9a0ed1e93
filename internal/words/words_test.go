package words

import "testing"

func TestCounted(t *testing.T) {
	for got, want := range map[string]string{
		Counted(1, "BackupEntry"): "1 BackupEntry", Counted(2, "BackupEntry"): "2 BackupEntries",
		Counted(0, "ExposureClass"): "0 ExposureClasses", Counted(3, "key"): "3 keys",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
