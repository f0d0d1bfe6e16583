package journal

import "golang.org/x/sys/unix"

var networkFilesystems = map[uint32]string{
	unix.NFS_SUPER_MAGIC: "NFS", unix.SMB_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.CIFS_SUPER_MAGIC: "SMB",
	unix.CEPH_SUPER_MAGIC: "CephFS", unix.AFS_SUPER_MAGIC: "AFS", unix.V9FS_MAGIC: "9P",
}

func networkKind(dir string) (string, error) {
	var info unix.Statfs_t
	err := unix.Statfs(dir, &info)
	return networkFilesystems[uint32(info.Type)], err
}
