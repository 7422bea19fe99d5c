# successful opens, by user and inode
global opened
probe kernel.function("vfs_open").return {
  if ($return == 0) opened[uid(), @entry($path->dentry->d_inode->i_ino)]++
}
probe end { foreach ([user, inode] in opened-) printf("%d %d: %d\n", user, inode, opened[user, inode]) }
